package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.Tokens;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/** An agent that sends all its history to the Messages API. Each turn adds a call and one of the workload's outputs. */
final class WholeHistory {
    private static final int LONGEST_OUTPUT = 8_000;

    private final List<String> outputs;
    private final Random random;
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private double tokens;
    private int turns;

    /** The same seed gives the same outputs, in a conversation that no proxy has seen. */
    WholeHistory(List<String> outputs, long seed, int startTokens) {
        this.outputs = outputs;
        random = new Random(seed);
        write("""
            {"model":"claude-sonnet-4-5","max_tokens":4096,"stream":true,"system":"You are a coding agent.",\
            "messages":[{"role":"user","content":"Mend the build of %s."}""".formatted(UUID.randomUUID()));
        while (tokens < startTokens) {
            addTurn();
        }
    }

    static List<String> outputsOf(Workload workload) {
        return workload.scripts().stream()
                .flatMap(script -> script.items().stream()
                        .map(Item::json)
                        .flatMap(item -> script.format().parts(item.tree()).stream()))
                .filter(part -> part instanceof Part.ToolResult && !part.text().isBlank())
                .map(Part::text)
                .filter(text -> text.length() <= LONGEST_OUTPUT)
                .toList();
    }

    byte[] nextRequest() {
        addTurn();
        byte[] request = Arrays.copyOf(body.toByteArray(), body.size() + 2);
        request[request.length - 2] = ']';
        request[request.length - 1] = '}';
        return request;
    }

    private void addTurn() {
        String output = outputs.get(random.nextInt(outputs.size()));
        write("""
            ,{"role":"assistant","content":[{"type":"tool_use","id":"toolu_%d","name":"run","input":{"command":"make step%1$d"}}]},\
            {"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_%1$d","content":%s}]}""".formatted(++turns, new String(Json.bytes(output), UTF_8)));
        tokens += (Tokens.of(output) + 40) * Format.anthropic().usualScale();
    }

    private void write(String json) {
        body.writeBytes(json.getBytes(UTF_8));
    }
}
