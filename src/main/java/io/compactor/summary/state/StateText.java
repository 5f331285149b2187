package io.compactor.summary.state;

import io.compactor.summary.state.Fact.Kind;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Working state as text: a heading for each kind, and a line for each fact. It chooses the facts that fit a budget. */
final class StateText {
    private static final Pattern LINE = Pattern.compile("- \\[seq \\d++] (.++)");
    private static final Pattern TODO = Pattern.compile("\\(([\\w.-]++)(?: #([\\w.-]++))?\\) (.++)");
    /** An answer or a plan is not clipped to fewer tokens. */
    private static final int LEAST_CLIP = 30;

    private final List<Fact> facts;
    private final SortedMap<Integer, Fact> chosen = new TreeMap<>();
    private int left;

    private StateText(List<Fact> facts, int maxTokens) {
        this.facts = facts;
        this.left = maxTokens;
    }

    /** The facts that fit, in their order. Each kind first gets a share, and then in turn what the others left. */
    static List<Fact> within(List<Fact> facts, int maxTokens) {
        StateText text = new StateText(facts, maxTokens);
        List<Integer> rules = text.best(Kind.RULE);
        List<Integer> firm = rules.stream()
                .filter(i -> facts.get(i).priority() >= RuleWording.FIRM)
                .toList();
        List<Integer> todos = text.best(Kind.TODO);
        List<Integer> open =
                todos.stream().filter(i -> Plans.isOpen(facts.get(i))).toList();
        text.take(firm, maxTokens * 2 / 5);
        text.take(open, maxTokens * 3 / 10);
        text.take(text.best(Kind.ANSWER), maxTokens / 5);
        text.take(open, text.left);
        text.take(text.best(Kind.ANSWER), text.left / 2);
        text.take(text.best(Kind.PLAN), text.left / 2);
        text.take(rules, text.left);
        text.take(text.best(Kind.ANSWER), text.left);
        text.take(text.best(Kind.PLAN), text.left);
        text.take(todos, text.left);
        return List.copyOf(text.chosen.values());
    }

    /** To-do items from the top, and other facts by priority and then from the newest. */
    private List<Integer> best(Kind kind) {
        Comparator<Integer> order = kind == Kind.TODO
                ? Comparator.naturalOrder()
                : Comparator.<Integer>comparingInt(i -> -facts.get(i).priority())
                        .thenComparing(Comparator.reverseOrder());
        return IntStream.range(0, facts.size())
                .filter(i -> facts.get(i).kind() == kind)
                .boxed()
                .sorted(order)
                .toList();
    }

    private void take(List<Integer> indexes, int share) {
        int room = Math.min(share, left);
        for (int index : indexes) {
            Fact fact = facts.get(index);
            Fact before = chosen.get(index);
            if (room <= 0 || fact.equals(before)) {
                continue;
            }
            boolean opens = chosen.values().stream().noneMatch(other -> other.kind() == fact.kind());
            int fixed = opens ? Tokens.of(heading(fact.kind())) + 1 : before == null ? 0 : -cost(before);
            int forText = room - fixed - cost(fact.withText(""));
            // Half a rule or half a step could say the wrong thing.
            boolean clips = (fact.kind() == Kind.PLAN || fact.kind() == Kind.ANSWER) && forText >= LEAST_CLIP;
            Fact shown = clips ? fact.withText(Clip.text(fact.text(), forText - 1, " … ")) : fact;
            int cost = fixed + cost(shown);
            if (cost <= room) {
                chosen.put(index, shown);
                room -= cost;
                left -= cost;
            }
        }
    }

    private static int cost(Fact fact) {
        return Tokens.of(line(fact)) + 1;
    }

    static String render(List<Fact> facts) {
        StringJoiner text = new StringJoiner("\n");
        for (Kind kind : Kind.values()) {
            List<Fact> ofKind =
                    facts.stream().filter(fact -> fact.kind() == kind).toList();
            if (!ofKind.isEmpty()) {
                text.add(heading(kind));
                ofKind.forEach(fact -> text.add(line(fact)));
            }
        }
        return text.toString();
    }

    /** The facts in what {@link #render} wrote, all as from item {@code seq}. */
    static List<Fact> parse(String text, long seq) {
        List<Fact> facts = new ArrayList<>();
        Kind kind = null;
        for (String line : text.lines().toList()) {
            for (Kind other : Kind.values()) {
                kind = line.equals(heading(other)) ? other : kind;
            }
            Matcher fact = LINE.matcher(line);
            if (kind != null && fact.matches()) {
                String said = fact.group(1);
                Matcher todo = TODO.matcher(said);
                if (kind == Kind.TODO && todo.matches()) {
                    facts.add(new Fact(
                            kind, seq, todo.group(3), 0, todo.group(2) == null ? "" : todo.group(2), todo.group(1)));
                } else if (kind != Kind.TODO) {
                    // A rule that code would not have found is a model's.
                    int priority = kind != Kind.RULE
                            ? 0
                            : RuleWording.of(said)
                                    .map(RuleWording.Match::priority)
                                    .orElse(RuleWording.LASTING);
                    facts.add(Fact.of(kind, seq, said, priority));
                }
            }
        }
        return facts;
    }

    private static String heading(Kind kind) {
        return switch (kind) {
            case RULE -> "What the user asked for, quoted. Later lines win, and some held only for their task:";
            case ANSWER -> "The user's answers:";
            case PLAN -> "Your latest plan:";
            case TODO -> "Your to-do list:";
        };
    }

    private static String line(Fact fact) {
        String status = "(" + fact.status() + (fact.id().isEmpty() ? "" : " #" + fact.id()) + ") ";
        return "- [seq " + fact.seq() + "] " + (fact.kind() == Kind.TODO ? status : "") + fact.text();
    }
}
