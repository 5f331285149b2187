package io.compactor.summary.state;

import io.compactor.records.Policy;
import io.compactor.summary.Passage;
import io.compactor.summary.calls.Action;
import io.compactor.summary.state.Fact.Kind;
import io.compactor.summary.text.Secrets;
import io.compactor.summary.text.TypedText;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Part;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The facts that hidden history holds, carried from one generation to the next. Immutable. */
public record WorkingState(List<Fact> facts) {
    public static final WorkingState NONE = new WorkingState(List.of());

    public WorkingState {
        facts = List.copyOf(facts);
    }

    /** This state and that of a checkpoint's message, which is item {@code seq}. */
    public WorkingState withRendered(String text, long seq) {
        return of(Stream.concat(facts.stream(), StateText.parse(text, seq).stream()));
    }

    /** The state after further passages. {@code open} are the earlier ones whose calls they may answer. */
    public WorkingState after(List<Passage> open, List<Passage> passages, Policy policy) {
        List<Passage> all = new Secrets()
                .masked(Stream.concat(open.stream(), passages.stream()).toList());
        List<Passage> masked = all.subList(open.size(), all.size());
        List<Fact> said = new ArrayList<>(facts);
        said.removeIf(WorkingState::isPlanned);
        int charsLeft = Rules.MOST_CHARS_AT_ONCE;
        for (int i = masked.size() - 1; i >= 0 && charsLeft > 0; i--) {
            String typed = typed(masked.get(i));
            charsLeft -= typed.length();
            said.addAll(Rules.in(masked.get(i).seq(), typed));
        }
        Action.in(all)
                .forEach(action ->
                        Questions.answer(action, policy.questionTools()).ifPresent(said::add));
        return of(Stream.concat(said.stream(), plansAfter(masked, policy).facts().stream()));
    }

    /** Adds the rules that a model's summary quotes, if they occur in one of the user's {@code messages}. */
    public WorkingState withNominated(String summary, Supplier<List<Passage>> messages) {
        List<String> quotes = Rules.nominatedBy(summary);
        if (quotes.isEmpty()) {
            return this;
        }
        List<Fact> all = new ArrayList<>(facts);
        for (Passage message : new Secrets().masked(messages.get())) {
            for (Fact rule : Rules.quoted(message.seq(), typed(message), quotes)) {
                int found = 0;
                while (found < all.size() && !covers(all.get(found), rule)) {
                    found++;
                }
                if (found < all.size()) {
                    all.set(found, rule.withText(all.get(found).text()));
                } else {
                    all.add(rule);
                }
            }
        }
        return of(all.stream());
    }

    /** What a summary offers as the user's rules, before anything has checked them. */
    public static List<String> nominatedBy(String summary) {
        return Rules.nominatedBy(summary);
    }

    private static boolean covers(Fact known, Fact rule) {
        return known.kind() == Kind.RULE
                && known.seq() == rule.seq()
                && known.text().contains(rule.text());
    }

    /** Without the plan or the to-do list, if the {@code tail} holds a newer one or nothing on the list is open. */
    public WorkingState shownBefore(Supplier<List<Passage>> tail, Policy policy) {
        if (facts.stream().noneMatch(WorkingState::isPlanned)) {
            return this;
        }
        Set<Kind> outdated = plansAfter(tail.get(), policy).outdated();
        return new WorkingState(
                facts.stream().filter(fact -> !outdated.contains(fact.kind())).toList());
    }

    /** The facts that a text of {@code maxTokens} would show. */
    public WorkingState within(int maxTokens) {
        return new WorkingState(StateText.within(facts, maxTokens));
    }

    /** As text of at most about {@code maxTokens}; empty if there is nothing to show. */
    public String render(int maxTokens) {
        return StateText.render(StateText.within(facts, maxTokens));
    }

    private Plans plansAfter(List<Passage> passages, Policy policy) {
        Plans plans = new Plans(facts, policy.planTools());
        Iterator<Action> actions = Action.in(passages).iterator();
        for (Passage passage : passages) {
            for (Part part : passage.parts()) {
                if (part instanceof Part.ToolCall call) {
                    plans.follow(passage.seq(), call, actions.next());
                }
            }
        }
        return plans;
    }

    private static boolean isPlanned(Fact fact) {
        return fact.kind() == Kind.PLAN || fact.kind() == Kind.TODO;
    }

    private static String typed(Passage passage) {
        return Clip.chars(TypedText.of(passage), Rules.MOST_CHARS, "\n\n");
    }

    /** What was said twice counts where it was said last. To-do items keep their order. */
    private static WorkingState of(Stream<Fact> facts) {
        Map<Object, Fact> distinct = new LinkedHashMap<>();
        facts.sorted(Comparator.comparing(Fact::kind)
                        .thenComparingLong(fact -> fact.kind() == Kind.TODO ? 0 : fact.seq()))
                .forEach(fact -> {
                    Object key = isPlanned(fact) ? new Object() : List.of(fact.kind(), RuleWording.plain(fact.text()));
                    Fact earlier = distinct.remove(key);
                    int priority = earlier == null ? fact.priority() : Math.max(earlier.priority(), fact.priority());
                    distinct.put(
                            key, new Fact(fact.kind(), fact.seq(), fact.text(), priority, fact.id(), fact.status()));
                });
        return new WorkingState(List.copyOf(distinct.values()));
    }
}
