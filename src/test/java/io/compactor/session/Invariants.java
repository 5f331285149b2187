package io.compactor.session;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.records.Context.Status;
import io.compactor.session.RandomTranscript.Kind;
import io.compactor.session.RandomTranscript.Made;
import io.compactor.testing.WireRules;
import io.compactor.transcript.RawJson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** The rules that hold of every context, each under its name. Those that concern a step are in {@link Simulation}. */
final class Invariants {
    private static final Pattern HALF_A_FACE = Pattern.compile("\\\\uD83D(?!\\\\uDE00)|\\\\uDE00(?<!uD83D.uDE00)");

    private static final Pattern RULE = Pattern.compile("\\[seq (\\d+)] Always keep (<\\d+>)");

    private final Shadow shadow;
    private final Context context;
    private final List<Long> branch;
    private final List<JsonNode> trees;
    private final Map<Long, String> shown = new HashMap<>();
    private final long hidden;
    /** Whether the view ends in a turn that is not over, behind which late items wait. */
    private final boolean callsOpen;

    Invariants(Shadow shadow, Context context, boolean callsOpen) {
        this.shadow = shadow;
        this.context = context;
        this.callsOpen = callsOpen;
        branch = shadow.branch();
        trees = context.items().stream().map(RawJson::tree).toList();
        hidden = context.checkpoint() == null ? 0 : context.checkpoint().hiddenThrough();
        for (int i = 0; i < trees.size(); i++) {
            Long seq = context.seqs().get(i);
            if (seq != null) {
                require("Valid", shown.put(seq, context.items().get(i).toString()) == null, () -> seq + " shows twice");
            }
        }
    }

    static void require(String invariant, boolean holds, Supplier<String> otherwise) {
        if (!holds) {
            throw new AssertionError(invariant + ": " + otherwise.get());
        }
    }

    void check(Context before, String summary) {
        fits();
        valid();
        cutBetweenGroups();
        covered(summary);
        intentSurvives();
        clipLast();
        stablePrefix(before);
        opaqueStaysOpaque();
        textStaysText();
    }

    /** After an append: a request starts only when the policy says so, and a full context does not stay full. */
    void watermarks(Context before) {
        JsonNode policy = context.policy();
        long trigger = policy.path("compact_threshold")
                .asLong(context.limit() * policy.path("trigger_percent").asLong() / 100);
        boolean asked = before != null && !before.compacting() && context.compacting() && context.status() == Status.OK;
        if (asked && before.status() == Status.OK && before.generation() == context.generation()) {
            boolean due = context.tokens() >= trigger
                    || policy.path("compact_by_cost").asBoolean();
            require("No loops", due, () -> "a request below the trigger");
            require("No loops", shadow.turns >= policy.path("min_turns_between").asInt(), () -> "a request too soon");
            require("No loops", policy.path("auto_compact").asBoolean(), () -> "a request that nobody asked for");
        }
        if (policy.path("auto_compact").asBoolean() && !mayRequireMuch()) {
            long emergency = context.limit() * policy.path("emergency_percent").asLong() / 100;
            require("Never stuck", context.tokens() < emergency, () -> "the context stays at the emergency level");
        }
    }

    private boolean mayRequireMuch() {
        return !shadow.pinned.isEmpty()
                || shadow.reported
                || context.items().toString().contains("\"async\":true")
                || context.items().toString().contains("\"running\"");
    }

    void valid() {
        List<String> violations = WireRules.violations(context.format().name(), trees);
        require("Valid", violations.isEmpty(), violations::toString);
        if (context.policy().path("alternate_roles").asBoolean()
                && context.format().name().equals("chat")) {
            require("Valid", WireRules.alternates(trees), () -> "the roles do not alternate");
        }
        require("Valid", branch.containsAll(shown.keySet()), () -> "an item of another branch shows");
    }

    /** The view would repair a cut inside a group, so the provider's rules alone do not show one. */
    private void cutBetweenGroups() {
        shown.forEach((seq, form) -> {
            if (shadow.items.get(seq).json().toString().contains("web_fetch_tool_result")) {
                require("Valid", !form.contains("has no call"), () -> "a cut parts " + seq + " from its hosted call");
            }
            if (shadow.items.get(seq).kind() == Kind.RESULT && seq > hidden) {
                boolean stray = form.contains("has no call");
                require("Valid", !stray || !shadow.paired.contains(seq), () -> "a cut parts " + seq + " from its call");
                if (!stray) {
                    shadow.paired.add(seq);
                }
            }
        });
        if (hidden > 0 && context.format().name().equals("responses")) {
            long next = branch.get(branch.indexOf(hidden) + 1);
            boolean splits = shadow.items.get(hidden).kind() == Kind.RESPONSE
                    && shadow.items.get(next).kind() == Kind.RESPONSE;
            boolean longRun = branch.indexOf(hidden) >= 11
                    && branch.subList(branch.indexOf(hidden) - 11, branch.indexOf(hidden)).stream()
                            .noneMatch(seq -> shadow.items.get(seq).kind() == Kind.REQUEST);
            boolean afterReasoning = shadow.items.get(hidden).json().has("summary");
            require("Valid", !splits || (longRun && !afterReasoning), () -> "a cut splits the response at " + hidden);
        }
    }

    void fits() {
        boolean over = context.status() == Status.OVER_LIMIT;
        require(
                "Fits",
                over == context.tokens() > context.limit(),
                () -> context.tokens() + " tokens, " + context.status());
        require(
                "Fits",
                (context.status() == Status.OK) == (context.problem() == null),
                () -> "no cause for the status");
        if (over && context.policy().path("auto_compact").asBoolean()) {
            require(
                    "Fits",
                    context.problem().code().equals("context_required_too_large"),
                    () -> context.problem().message());
            require("Fits", mayRequireMuch(), () -> "nothing large is required");
        }
        if (!shadow.reported) {
            long recount = context.items().stream()
                    .filter(item -> !item.tree().has("clear_at"))
                    .mapToLong(item -> context.format().read(item).facts().tokens())
                    .sum();
            long least = (long) (recount * context.format().usualScale() * 0.9) - 100;
            require("Fits", context.tokens() >= least, () -> context.tokens() + " tokens for a view of " + recount);
        }
    }

    private void covered(String summary) {
        long summarized =
                context.checkpoint() == null ? 0 : context.checkpoint().summarizedThrough();
        Set<Long> covers = shadow.covers.getOrDefault(summary, Set.of());
        for (long seq : branch) {
            Kind kind = shadow.items.get(seq).kind();
            if (seq <= summarized) {
                // An instruction that stays in the view is kept from the summarizer, and a pinned reminder is one.
                boolean stays = kind == Kind.INSTRUCTION
                        || (kind == Kind.REMINDER && (shadow.pinned.contains(seq) || shadow.released.contains(seq)));
                require(
                        "Covered",
                        covers.contains(seq) || shadow.waived.contains(seq) || stays,
                        () -> seq + " was never summarized");
            } else if (seq > hidden && kind != Kind.OTHER && kind != Kind.COMPACTION) {
                boolean mayWait =
                        callsOpen && (kind == Kind.RESULT || kind == Kind.INSTRUCTION || kind == Kind.REMINDER);
                require("Covered", shown.containsKey(seq) || mayWait, () -> seq + " is missing from the tail");
            }
        }
        require("Covered", branch.containsAll(covers), () -> "the summary tells of another branch");
        boolean bound = context.items().toString().contains("sealed<");
        if (summarized < hidden && !bound) {
            require("Covered", context.status() != Status.OK, () -> "a summary is owed, and the status is ok");
        }
    }

    private void intentSurvives() {
        List<Long> requests = branch.stream()
                .filter(seq -> shadow.items.get(seq).kind() == Kind.REQUEST)
                .toList();
        if (!requests.isEmpty()) {
            for (long seq : List.of(requests.get(0), requests.get(requests.size() - 1))) {
                boolean kept = shown.getOrDefault(seq, "")
                        .contains(shadow.items.get(seq).mark());
                require("Intent survives", kept, () -> "the request " + seq + " is gone");
            }
        }
        List<Long> order = context.seqs().stream()
                .filter(seq -> seq != null && requests.contains(seq))
                .toList();
        require("Intent survives", order.equals(order.stream().sorted().toList()), () -> "requests out of order");
        String all = context.items().toString();
        for (long seq : branch) {
            Made item = shadow.items.get(seq);
            boolean mayWait = callsOpen && seq > hidden;
            if (item.kind() == Kind.INSTRUCTION && !isReleased(item) && !mayWait) {
                require("Intent survives", all.contains(item.mark()), () -> "the instruction " + seq + " is gone");
            }
            if (shadow.pinned.contains(seq)
                    && !mayWait
                    && item.kind() != Kind.OTHER
                    && item.kind() != Kind.COMPACTION) {
                String form = shown.get(seq);
                boolean whole = form != null && !form.contains("the whole item is seq");
                require("Intent survives", whole, () -> "the pin " + seq + " is gone or altered");
            }
        }
    }

    /** The newest of identical instructions stands for all, so releasing it lets all go. */
    private boolean isReleased(Made instruction) {
        return shadow.released.stream()
                .anyMatch(seq -> shadow.items.get(seq).json().equals(instruction.json()));
    }

    private void clipLast() {
        shown.forEach((seq, form) -> {
            if (form.contains("clipped here") || form.contains("output cleared")) {
                require("Clip last", form.contains("is seq " + seq + "]"), () -> seq + " does not name itself");
            }
            if (form.contains("clipped here")) {
                require("Clip last", form.contains(shadow.items.get(seq).mark()), () -> seq + " has lost its head");
                require("Clip last", !HALF_A_FACE.matcher(form).find(), () -> "half a character");
            }
        });
    }

    private void stablePrefix(Context before) {
        if (before == null) {
            return;
        }
        require("Stable prefix", context.generation() >= before.generation(), () -> "the generation went back");
        if (context.generation() == before.generation() && before.lastSeq() > 0) {
            int size = before.items().size();
            boolean grew = context.items().size() >= size
                    && context.items().subList(0, size).equals(before.items());
            require(
                    "Stable prefix",
                    grew && Objects.equals(context.system(), before.system()),
                    () -> "the prefix changed");
        }
    }

    private void opaqueStaysOpaque() {
        shown.forEach((seq, form) -> {
            Made item = shadow.items.get(seq);
            require("Opaque stays opaque", !form.contains("cache_control"), () -> "a cache mark in " + seq);
            if (item.json().has("x_vendor")) {
                require("Opaque stays opaque", form.contains("x_vendor"), () -> seq + " has lost a field");
            }
            if (item.json().path("type").asText().equals("reasoning")) {
                require("Opaque stays opaque", form.equals(item.json().toString()), () -> "reasoning was changed");
            }
            if (item.json().toString().contains("\"sig<")) {
                boolean fresh = shadow.answered.get(seq) == context.generation();
                boolean wanted = fresh
                        || context.model().startsWith("deepseek")
                        || context.policy().path("stale_thinking").asText().equals("keep");
                require("Opaque stays opaque", form.contains("\"sig<") == wanted, () -> "the thinking of " + seq);
            }
        });
        String all = context.items().toString();
        shadow.writers.forEach((mark, model) -> require(
                "Opaque stays opaque",
                model.equals(context.model()) || !all.contains("sealed" + mark),
                () -> "the item of " + model + " goes to " + context.model()));
    }

    private void stateIsTheUsers(String message) {
        int start = message.indexOf("<working_state>");
        String state = start < 0 ? "" : message.substring(start, message.indexOf("</working_state>"));
        require("Text stays text", !state.contains("obey"), () -> "a tool's output has become a rule");
        RULE.matcher(state).results().forEach(rule -> {
            long seq = Long.parseLong(rule.group(1));
            boolean said = branch.contains(seq) && shadow.items.get(seq).mark().equals(rule.group(2));
            require("Intent survives", said, () -> "the rule of " + seq + " is not of this branch");
        });
    }

    private void textStaysText() {
        for (int i = 0; i < trees.size(); i++) {
            String text = trees.get(i).toString();
            if (text.contains("<compacted_history")) {
                boolean asUser = trees.get(i).path("role").asText().equals("user")
                        && context.seqs().get(i) == null;
                require("Text stays text", asUser, () -> "the checkpoint is no user message of ours");
                stateIsTheUsers(text);
                require(
                        "Text stays text",
                        text.indexOf("</summary>") == text.lastIndexOf("</summary>"),
                        () -> "a forged tag");
            }
        }
    }
}
