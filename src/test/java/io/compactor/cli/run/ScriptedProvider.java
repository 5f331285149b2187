package io.compactor.cli.run;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A model for real agents, which refuses what its provider would. A prompt that says {@code TASK-name} starts the script of
 * that name, and the id of the last call tells how far it has come.
 */
final class ScriptedProvider implements AutoCloseable {
    static final int WINDOW = 100_000;

    private static final Pattern POSITION =
            Pattern.compile("TASK-([a-z]+)|(?:call|tool_use)_id\":\"call_([a-z]+)_(\\d+)\"");

    /** A call of a tool. {@code input} is a text for a tool that takes free text. */
    record ToolCall(String namespace, String name, JsonNode input) {}

    /** A request that was answered from a script. */
    record Step(String task, int number, ProviderRequest request) {}

    private final StandInModel server = new StandInModel();
    final List<Step> steps = new CopyOnWriteArrayList<>();
    /** Refusals, and requests that no script expects, such as an agent's own summary. */
    final List<String> faults = new CopyOnWriteArrayList<>();

    private volatile Map<String, List<ToolCall>> scripts = Map.of();
    private volatile Consumer<Step> beforeAnswer = step -> {};

    ScriptedProvider() {
        server.script(this::answer);
    }

    /** Without {@code /v1}. */
    String origin() {
        return server.url().replaceFirst("/v1$", "");
    }

    void play(Map<String, List<ToolCall>> tasks, Consumer<Step> atEachStep) {
        List.of(steps, faults).forEach(List::clear);
        scripts = tasks;
        beforeAnswer = atEachStep;
    }

    private StandInReply answer(StandInModel.Call call) {
        if (!call.uri().getPath().matches("/v1/(messages|chat/completions|responses)")) {
            return StandInReply.raw(404, "{}");
        }
        ProviderRequest request = new ProviderRequest(call.uri().getPath(), call.body());
        List<String> refusals = new ArrayList<>(request.violations());
        if (request.tokens() > WINDOW) {
            refusals.add("prompt is too long: %d tokens > %d maximum".formatted(request.tokens(), WINDOW));
        }
        if (!refusals.isEmpty()) {
            faults.add("after step " + steps.size() + ": " + refusals);
            ObjectNode error = Json.object().put("type", "error");
            error.putObject("error").put("type", "invalid_request_error").put("message", refusals.get(0));
            return StandInReply.raw(400, error.toString());
        }
        if (request.hasTools()) {
            return StandInReply.raw(200, Streams.of(request, nextCall(request)));
        }
        if (call.text().contains("</transcript>")) {
            return StandInReply.good();
        }
        if (!call.text().contains("title")) {
            faults.add("a request without tools that asks for no title");
        }
        return StandInReply.raw(200, Streams.of(request, new Streams.Answer("Reading parts", null, null)));
    }

    private Streams.Answer nextCall(ProviderRequest request) {
        Optional<MatchResult> last =
                POSITION.matcher(request.items().toString()).results().reduce((earlier, later) -> later);
        if (last.isEmpty()) {
            faults.add("a request that continues no task");
            return new Streams.Answer("Lost.", null, null);
        }
        MatchResult at = last.get();
        Step step = at.group(1) != null
                ? new Step(at.group(1), 0, request)
                : new Step(at.group(2), Integer.parseInt(at.group(3)) + 1, request);
        steps.add(step);
        beforeAnswer.accept(step);
        List<ToolCall> script = scripts.get(step.task());
        return step.number() < script.size()
                ? new Streams.Answer(
                        "Going on.", "call_" + step.task() + "_" + step.number(), script.get(step.number()))
                : new Streams.Answer("Finished " + step.task() + ".", null, null);
    }

    @Override
    public void close() {
        server.close();
    }
}
