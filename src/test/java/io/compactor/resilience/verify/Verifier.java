package io.compactor.resilience.verify;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.compactor.testing.WireRules;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Holds one session's evidence to the guarantees. It knows the published records, and none of the product's code. */
public final class Verifier {
    enum Breach {
        EVENT_LOST,
        EVENT_DOUBLED,
        EVENT_MISPLACED,
        EVENT_REJECTED,
        REQUEST_DOUBLED,
        SUMMARY_DOUBLED,
        SUMMARY_UNFOUNDED,
        SUMMARY_LEAVES_GAP,
        WINDOW_LOST,
        WINDOW_DOUBLED,
        WINDOW_GOES_BACK,
        WINDOW_INVALID,
        WINDOW_WRONG_TAIL,
        WINDOW_OVER_LIMIT,
        HISTORY_FORKED,
        PREFIX_CHANGED,
        NOT_CAUGHT_UP,
        FORK_WRONG_LENGTH,
        FORWARDED_INVALID,
        FORWARDED_OVER_LIMIT,
        FORWARDED_WRONG_ITEMS
    }

    public record Finding(Breach breach, String session, String detail) {}

    private static final Pattern FORWARDED_SHAPE = Pattern.compile("((next |later )*checkpoint (later )?)?(next )*");

    private final Evidence evidence;
    private final Conversation conversation;
    private final Map<Long, JsonNode> checkpoints = new HashMap<>();
    /** The longest context that has been seen of each generation. */
    private final Map<Long, List<JsonNode>> longest = new HashMap<>();

    private final List<Finding> findings = new ArrayList<>();

    private Verifier(Evidence evidence) {
        this.evidence = evidence;
        this.conversation = evidence.sent().conversation();
        evidence.checkpoints().forEach(checkpoint -> checkpoints.put(number(checkpoint, "generation"), checkpoint));
    }

    public static List<Finding> findings(Evidence evidence) {
        Verifier verifier = new Verifier(evidence);
        verifier.events();
        verifier.summaries();
        verifier.windows();
        evidence.windows().forEach(verifier::context);
        evidence.sent().answers().stream().filter(answer -> answer.has("items")).forEach(verifier::context);
        verifier.context(evidence.context());
        verifier.caughtUp();
        return verifier.findings;
    }

    public static List<Finding> findings(Evidence.Fork fork) {
        Verifier verifier = of(fork.parent(), fork.context(), fork.items(), fork.checkpoints());
        verifier.events();
        verifier.context(fork.context());
        int length = fork.parent().acknowledged();
        verifier.require(
                fork.items().size() == length && number(fork.context(), "last_seq") == length,
                Breach.FORK_WRONG_LENGTH,
                "the fork at " + length + " has " + fork.items().size() + " items");
        return verifier.findings;
    }

    public static List<Finding> findings(Evidence.History history) {
        Verifier verifier = of(history.sent(), MissingNode.getInstance(), history.items(), List.of());
        verifier.events();
        history.forwarded().forEach(verifier::forwarded);
        return verifier.findings;
    }

    private static Verifier of(Evidence.Sent sent, JsonNode context, List<JsonNode> items, List<JsonNode> checkpoints) {
        return new Verifier(
                new Evidence(sent, context, items, checkpoints, List.of(), List.of(), List.of(), List.of()));
    }

    /** It is the whole history, or a checkpoint with a tail after it, and before it only earlier requests in order. */
    private void forwarded(Evidence.Forwarded request) {
        String name = "the request of " + request.length() + " items";
        List<String> violations = WireRules.violations(conversation.format(), request.items());
        require(violations.isEmpty(), Breach.FORWARDED_INVALID, name + ": " + violations);
        require(words(request.items()) <= Conversation.LIMIT, Breach.FORWARDED_OVER_LIMIT, name);

        List<JsonNode> history = IntStream.rangeClosed(1, request.length())
                .mapToObj(conversation::item)
                .toList();
        StringBuilder shape = new StringBuilder();
        List<Integer> seqs = new ArrayList<>();
        int before = 0;
        for (JsonNode item : request.items()) {
            boolean clipped = item.toString().contains("[compactor:") && shape.indexOf("checkpoint") < 0;
            int seq = clipped ? seqOfClipped(item, history) : history.indexOf(item) + 1;
            seqs.add(seq);
            if (seq == 0) {
                shape.append(item.toString().contains("<compacted_history") ? "checkpoint " : "stranger ");
            } else {
                shape.append(seq == before + 1 ? "next " : seq > before ? "later " : "earlier ");
                before = seq;
            }
        }
        require(
                before == request.length() && FORWARDED_SHAPE.matcher(shape).matches(),
                Breach.FORWARDED_WRONG_ITEMS,
                name + " went on as " + seqs);
    }

    /** A kept request may be shown as its head and its tail, around a mark. It is 0 if it is no item's. */
    private static int seqOfClipped(JsonNode item, List<JsonNode> history) {
        String[] ends = item.path("content").asText().split("\\s*\\[compactor:[^]]*]\\s*", -1);
        for (int seq = 1; seq <= history.size() && ends.length == 2; seq++) {
            String whole = history.get(seq - 1).path("content").asText();
            if (whole.startsWith(ends[0]) && whole.endsWith(ends[1])) {
                return seq;
            }
        }
        return 0;
    }

    private void events() {
        Map<JsonNode, List<Long>> seqs = new HashMap<>();
        for (JsonNode row : evidence.items()) {
            seqs.computeIfAbsent(row.get("item"), item -> new ArrayList<>()).add(number(row, "seq"));
        }
        for (int n = 1; n <= evidence.sent().acknowledged(); n++) {
            List<Long> found = seqs.getOrDefault(conversation.item(n), List.of());
            require(!found.isEmpty(), Breach.EVENT_LOST, "event " + n);
            require(found.size() <= 1, Breach.EVENT_DOUBLED, "event " + n + " has the seqs " + found);
            require(found.isEmpty() || found.get(0) == n, Breach.EVENT_MISPLACED, "event " + n + " is at " + found);
        }
        List<JsonNode> answers = evidence.sent().answers();
        for (int n = 1; n <= answers.size(); n++) {
            String appended = answers.get(n - 1).path("appended").toString();
            require(appended.equals("[" + n + "]"), Breach.EVENT_MISPLACED, "event " + n + " was given " + appended);
        }
        require(
                evidence.rejections().isEmpty(),
                Breach.EVENT_REJECTED,
                evidence.rejections().toString());
    }

    /** A model may be called twice, so results may repeat. Requests and their effects may not. */
    private void summaries() {
        Map<String, JsonNode> ranges = new HashMap<>();
        Set<String> attempts = new HashSet<>();
        for (JsonNode request : evidence.requests()) {
            String id = request.get("request_id").asText();
            require(attempts.add(id + "/" + request.get("attempt")), Breach.REQUEST_DOUBLED, id);
            ranges.put(id, request.get("range"));
        }
        Set<String> applied = new HashSet<>();
        long through = 0;
        for (JsonNode checkpoint : evidence.checkpoints()) {
            long before = through;
            through = number(checkpoint, "summarized_through");
            JsonNode id = checkpoint.path("request_id");
            if (id.isTextual()) {
                require(applied.add(id.asText()), Breach.SUMMARY_DOUBLED, id.asText());
                require(
                        number(ranges.getOrDefault(id.asText(), id), "to") == through && isAnswered(checkpoint),
                        Breach.SUMMARY_UNFOUNDED,
                        id.asText());
            }
            require(
                    answeredRoundsCover(ranges, before, through),
                    Breach.SUMMARY_LEAVES_GAP,
                    "no run of answered requests leads from " + before + " to " + through);
        }
    }

    /** One checkpoint may show the work of several rounds, each of which starts where the one before it ended. */
    private boolean answeredRoundsCover(Map<String, JsonNode> ranges, long before, long through) {
        Set<Long> reached = new HashSet<>(Set.of(before));
        evidence.results().stream()
                .map(result -> ranges.get(result.get("request_id").asText()))
                .filter(Objects::nonNull)
                .sorted(Comparator.comparingLong(range -> number(range, "from")))
                .forEach(range -> {
                    if (reached.contains(number(range, "from") - 1)) {
                        reached.add(number(range, "to"));
                    }
                });
        return reached.contains(through);
    }

    /** After three bad answers, a digest takes the summary's place. */
    private boolean isAnswered(JsonNode checkpoint) {
        boolean gaveUp = checkpoint.get("source").asText().equals("local");
        String text = checkpoint.get("summary").asText();
        return evidence.results().stream()
                .filter(result -> result.get("request_id").equals(checkpoint.get("request_id")))
                .anyMatch(result -> gaveUp
                        ? result.has("failure")
                        : result.has("summary")
                                && text.startsWith(result.get("summary").asText()));
    }

    private void windows() {
        Set<Long> seqs = new HashSet<>();
        JsonNode before = null;
        for (JsonNode window : evidence.windows()) {
            seqs.add(number(window, "last_seq"));
            if (before != null) {
                require(!window.equals(before), Breach.WINDOW_DOUBLED, name(window));
                for (String field : List.of("version", "generation", "last_seq")) {
                    require(number(window, field) >= number(before, field), Breach.WINDOW_GOES_BACK, name(window));
                }
            }
            before = window;
        }
        for (int n = 1; n <= evidence.sent().acknowledged(); n++) {
            require(!conversation.publishes(n) || seqs.contains((long) n), Breach.WINDOW_LOST, "of event " + n);
        }
        long published = before == null ? 0 : number(before, "generation");
        require(published == number(evidence.context(), "generation"), Breach.WINDOW_LOST, "of the last generation");
    }

    private void context(JsonNode context) {
        String name = name(context);
        List<String> violations = WireRules.violations(conversation.format(), context.get("items"));
        require(violations.isEmpty(), Breach.WINDOW_INVALID, name + ": " + violations);
        // A word is at least a token, which bounds the size without trusting the service's count.
        require(
                Math.max(number(context, "tokens"), words(context.get("items"))) <= Conversation.LIMIT,
                Breach.WINDOW_OVER_LIMIT,
                name);

        JsonNode checkpoint = context.path("checkpoint");
        long hidden = number(checkpoint, "hidden_through");
        List<JsonNode> tail = new ArrayList<>();
        for (int i = 0; i < context.get("items").size(); i++) {
            if (context.get("seqs").path(i).asLong() > hidden) {
                tail.add(context.get("items").get(i));
            }
        }
        List<JsonNode> expected = LongStream.rangeClosed(hidden + 1, number(context, "last_seq"))
                .mapToObj(seq -> conversation.item((int) seq))
                .toList();
        require(tail.equals(expected), Breach.WINDOW_WRONG_TAIL, name);

        JsonNode kept = checkpoints.get(number(context, "generation"));
        require(
                number(context, "generation") == 0
                        || (kept != null
                                && kept.get("summary").equals(checkpoint.get("summary"))
                                && number(kept, "hidden_through") == hidden),
                Breach.HISTORY_FORKED,
                name + " has a checkpoint that the session does not");
        prefix(context);
    }

    private void prefix(JsonNode context) {
        List<JsonNode> items = context.get("items").valueStream().toList();
        List<JsonNode> other = longest.getOrDefault(number(context, "generation"), List.of());
        int shared = Math.min(items.size(), other.size());
        require(items.subList(0, shared).equals(other.subList(0, shared)), Breach.PREFIX_CHANGED, name(context));
        if (items.size() > other.size()) {
            longest.put(number(context, "generation"), items);
        }
    }

    private void caughtUp() {
        JsonNode context = evidence.context();
        JsonNode checkpoint = context.path("checkpoint");
        require(
                number(context, "last_seq") == evidence.sent().acknowledged()
                        && context.get("status").asText().equals("ok")
                        && !context.get("compacting").asBoolean()
                        && number(checkpoint, "summarized_through") == number(checkpoint, "hidden_through"),
                Breach.NOT_CAUGHT_UP,
                name(context) + " is " + context.get("status"));
    }

    private static long words(JsonNode node) {
        long words =
                node.isTextual() ? node.asText().chars().filter(c -> c == ' ').count() : 0;
        for (JsonNode child : node) {
            words += words(child);
        }
        return words;
    }

    private static long number(JsonNode node, String field) {
        return node.path(field).asLong();
    }

    private static String name(JsonNode context) {
        return "generation " + context.get("generation") + " at seq " + context.get("last_seq");
    }

    private void require(boolean holds, Breach otherwise, String detail) {
        if (!holds) {
            findings.add(new Finding(otherwise, conversation.id(), detail));
        }
    }
}
