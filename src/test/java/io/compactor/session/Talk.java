package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Failure;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Source;
import io.compactor.session.state.PreparedHistories;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A session with a limit of 10,000 tokens on a machine of its own, with a clock that the test moves. */
final class Talk {
    static final String ID = "team/1";

    final MemoryStore store = new MemoryStore();
    final SessionReader reader;
    final List<Output> outputs = new ArrayList<>();
    final PreparedHistories prepared = new PreparedHistories();
    final SessionMachine machine;
    long now = 1_000_000;
    private long offset;
    private int marks;

    Talk(String policy) {
        this("chat", policy, Limits.DEFAULT);
    }

    Talk(String format, String policy, Limits limits) {
        Policy defaults = Policy.DEFAULT.with(json("{'context_window': 11000, 'reserved_output_tokens': 1000}"));
        reader = new SessionReader(store, limits);
        machine = new SessionMachine(
                store, new SessionSettings(defaults, limits, UnreliableWorker.PROFILES), id -> true, prepared);
        send("{'format': '%s', 'policy': {%s}}".formatted(format, policy));
    }

    /** JSON with single quotes for double ones. */
    static ObjectNode json(String text) {
        return (ObjectNode) Json.tree(text.replace('\'', '"').getBytes(UTF_8));
    }

    ObjectNode user(int words) {
        return message("user", words);
    }

    ObjectNode assistant(int words) {
        return message("assistant", words);
    }

    ObjectNode message(String role, int words) {
        return Json.object().put("role", role).put("content", "[" + ++marks + "]" + " word".repeat(words));
    }

    ObjectNode call(String id, String tool) {
        return json("{'role': 'assistant', 'tool_calls': [{'id': '%s', 'function': {'name': '%s', 'arguments': '{}'}}]}"
                .formatted(id, tool));
    }

    ObjectNode result(String id, int words) {
        return message("tool", words).put("tool_call_id", id);
    }

    Receipt send(String event, JsonNode... items) {
        ObjectNode body = json(event);
        Arrays.stream(items).forEach(item -> body.withArray("items").add(item));
        outputs.addAll(machine.apply(new Command.Submit(ID, Json.bytes(body), offset++, null, null), now));
        return last(Output.Handled.class).receipt();
    }

    Context append(JsonNode... items) {
        Receipt receipt = send("{}", items);
        if (receipt.refusal() != null) {
            throw receipt.refusal();
        }
        return context();
    }

    Context turns(int count) {
        for (int i = 0; i < count; i++) {
            append(user(20), assistant(300));
        }
        return context();
    }

    CompactionRequest turnsUntilRequest() {
        for (int i = 0; i < 100 && !context().compacting(); i++) {
            turns(1);
        }
        return request();
    }

    /** Answers every request until none is out. */
    Context settle() {
        for (int i = 0; i < 100 && context().compacting(); i++) {
            summarize(request(), "Summary " + requests().size());
        }
        return context();
    }

    Output.Verdict summarize(CompactionRequest request, String text) {
        return answer(CompactionResult.summary(request, text, Source.MODEL));
    }

    Output.Verdict fail(Failure failure) {
        return answer(CompactionResult.failed(request(), failure));
    }

    Output.Verdict answer(CompactionResult result) {
        outputs.addAll(machine.apply(new Command.Answer(ID, Json.bytes(result), null), now));
        return last(Output.Judged.class).verdict();
    }

    void pass(long millis) {
        now += millis;
        outputs.addAll(machine.tick(now, false, () -> true));
    }

    Context context() {
        return reader.context(ID, null).orElseThrow();
    }

    List<JsonNode> items() {
        return context().items().stream().map(RawJson::tree).toList();
    }

    String text() {
        return context().items().toString();
    }

    CompactionRequest request() {
        return last(Output.Request.class).request();
    }

    List<Output.Request> requests() {
        return all(Output.Request.class);
    }

    <T> List<T> all(Class<T> type) {
        return outputs.stream().filter(type::isInstance).map(type::cast).toList();
    }

    <T> T last(Class<T> type) {
        List<T> all = all(type);
        return all.get(all.size() - 1);
    }
}
