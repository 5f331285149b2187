package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.client.OwnedSessions;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Source;
import io.compactor.session.MemorySessions;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionSettings;
import io.compactor.summary.SummarizerProfile;
import io.compactor.testing.WireRules;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Sessions in memory behind two instances, with a summarizer that names every mark that it was shown, and a provider
 * that refuses what a real one would. Each text carries a mark, so a forwarded body shows where it came from.
 */
final class Rig {
    static final int LIMIT = 6_000;
    private static final Pattern MARK = Pattern.compile("mark(\\d+)");

    final Format format;
    final SessionSettings settings;
    final MemorySessions memory;
    final SessionClient sessions;
    final List<CompactionRequest> summarized = new ArrayList<>();
    final List<Preparer> instances;
    long now = 1_000_000;
    private int marks;

    Rig(Format format) {
        this(format, Limits.DEFAULT);
    }

    Rig(Format format, Limits limits) {
        this.format = format;
        Policy policy = Policy.DEFAULT.with(Json.object()
                .put("context_window", LIMIT)
                .put("reserved_output_tokens", 0)
                .put("summary_max_tokens", 900));
        SummarizerProfile model = new SummarizerProfile(
                100_000, Duration.ofMinutes(1), Duration.ofSeconds(1), SummarizerProfile.Input.SPAN);
        settings = new SessionSettings(policy, limits, Map.of("default", model));
        memory = new MemorySessions(settings, () -> now);
        sessions = new OwnedSessions(memory, null);
        instances = Stream.generate(() -> new Preparer(settings, Runnable::run, new SimpleMeterRegistry()))
                .limit(2)
                .toList();
    }

    static Terms terms(String name) {
        return new Terms("", name, Json.object(), Map.of(), "up", false, null);
    }

    static Set<String> marksIn(Object text) {
        return MARK.matcher(text.toString())
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    String text(int words) {
        return "mark" + ++marks + " word".repeat(words);
    }

    ObjectNode user() {
        return format.message("user", text(10));
    }

    ObjectNode body(List<JsonNode> history) {
        ObjectNode body = Json.object().put("model", "any");
        body.putArray(format.equals(Format.responses()) ? "input" : "messages").addAll(history);
        return body;
    }

    HistoryRequest read(JsonNode body) {
        return instances.get(0).read("", format, Json.bytes(body)).orElseThrow();
    }

    Prepared send(String name, List<JsonNode> history) {
        return instances
                .get(marks % 2)
                .prepare(sessions, read(body(history)), terms(name))
                .join();
    }

    /** The items that went on, which the provider has accepted. */
    List<JsonNode> forwarded(Prepared prepared) {
        JsonNode body = Json.tree(prepared.body());
        List<JsonNode> items = body.path(body.has("input") ? "input" : "messages")
                .valueStream()
                .toList();
        assertThat(WireRules.violations(format.name(), items)).isEmpty();
        assertThat(Tokens.of(items.toString().replaceAll("\"[\\w-]+\"[:,}]", "")))
                .isLessThan(LIMIT + LIMIT / 10);
        for (int i = 0; i < items.size(); i++) {
            JsonNode signature = items.get(i).at("/content/0/signature");
            if (signature.isTextual()) {
                assertThat(signature.asText())
                        .as("thinking is bound to what precedes it")
                        .isEqualTo(signature(items.subList(0, i)));
            }
        }
        return items;
    }

    /** A model's call in answer to {@code prompt}, and its result. */
    List<JsonNode> toolStep(List<JsonNode> prompt, int words) {
        String id = "c" + marks;
        String output = text(words);
        String items = switch (format.name()) {
            case "chat" ->
                "{'role':'assistant','tool_calls':[{'id':'ID','type':'function','function':{'name':'run','arguments':'{}'}}]},{'role':'tool','tool_call_id':'ID','content':'OUT'}";
            case "responses" ->
                "{'type':'function_call','call_id':'ID','name':'run','arguments':'{}'},{'type':'function_call_output','call_id':'ID','output':'OUT'}";
            default ->
                "{'role':'assistant','content':[{'type':'thinking','thinking':'','signature':'" + signature(prompt)
                        + "'},{'type':'tool_use','id':'ID','name':'run','input':{}}]},"
                        + "{'role':'user','content':[{'type':'tool_result','tool_use_id':'ID','content':'OUT'}]}";
        };
        return json("[" + items.replace("ID", id).replace("OUT", output) + "]")
                .valueStream()
                .toList();
    }

    /** Runs a tool loop, and lets each summary arrive before the next step. */
    Prepared loop(String name, List<JsonNode> history, int steps) {
        Prepared prepared = send(name, history);
        for (int i = 0; i < steps; i++) {
            history.addAll(toolStep(forwarded(prepared), 250));
            prepared = send(name, history);
            summarize(prepared.sessionId());
        }
        return prepared;
    }

    void summarize(String id) {
        for (var next = memory.takeRequest(id); next.isPresent(); next = memory.takeRequest(id)) {
            CompactionRequest request = next.get();
            summarized.add(request);
            List<String> seen = new ArrayList<>(marksIn(request.items() + " " + request.previousSummary()));
            String summary = "Recap " + String.join(" ", seen.subList(Math.max(0, seen.size() - 40), seen.size()));
            memory.answer(id, CompactionResult.summary(request, summary, Source.MODEL));
        }
    }

    List<JsonNode> originals(String id) {
        return sessions.read(id, SessionQuery.items(null, 1_000, false, true)).join().orElseThrow().data().stream()
                .map(row -> row.item().tree())
                .toList();
    }

    static JsonNode json(String singleQuoted) {
        return RawJson.of(singleQuoted.replace('\'', '"')).tree();
    }

    private static String signature(List<JsonNode> earlier) {
        return "s"
                + earlier.toString()
                        .replaceAll("\\{\"type\":\"thinking\"[^}]*},", "")
                        .replaceAll(",\"cache_control\":\\{[^}]*}", "")
                        .hashCode();
    }
}
