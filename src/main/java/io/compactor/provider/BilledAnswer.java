package io.compactor.provider;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.provider.dialect.Answer;
import io.compactor.provider.dialect.Degenerate;
import io.compactor.provider.dialect.Dialect;
import io.compactor.provider.dialect.Errors;
import io.compactor.records.Failure;
import io.compactor.transcript.Json;
import io.compactor.transcript.Usage;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Optional;

/** What one call gave and what it cost. A call can fail and still be billed. */
record BilledAnswer(Answer answer, Usage usage) {
    /** A streamed answer takes some hundred bytes a token, so this holds far more than any summary. */
    static final int MAX_BYTES = 16 * 1024 * 1024;

    static BilledAnswer failed(Failure.Type type, String message) {
        return new BilledAnswer(Answer.failed(type, message), Usage.NONE);
    }

    /** Reads one JSON document or a stream of events, whichever the server chose to send. */
    static BilledAnswer read(
            HttpResponse<byte[]> http, Dialect dialect, boolean compaction, int maxTokens, String key) {
        boolean successful = http.statusCode() / 100 == 2;
        if (successful && http.body().length > MAX_BYTES) {
            return failed(Failure.Type.TOO_LONG, "the response is larger than " + (MAX_BYTES >> 20) + " MiB");
        }
        String text = Json.text(http.body());
        Optional<JsonNode> document = json(text);
        List<JsonNode> parts = document.map(List::of).orElseGet(() -> events(text));
        Optional<JsonNode> error =
                parts.stream().filter(part -> Errors.inside(part).isPresent()).findFirst();
        if (!successful) {
            error = Optional.of(error.or(() -> document).orElseGet(() -> TextNode.valueOf(text)));
        } else if (parts.isEmpty()) {
            return failed(Failure.Type.UNAVAILABLE, "the response is neither JSON nor an event stream; check base_url");
        }
        JsonNode response = document.orElseGet(() -> dialect.fromEvents(parts));
        Answer answer = error.<Answer>map(
                        body -> new Answer.Failed(Errors.classify(http.statusCode(), http.headers(), body, key)))
                .orElseGet(() -> dialect.read(response, compaction));
        boolean loops = successful && Degenerate.loops(dialect.written(response), maxTokens);
        return new BilledAnswer(loops ? Degenerate.LOOP : answer, Usage.billed(response.path("usage")));
    }

    /** Whether the start of a stream shows a model that loops, which would go on up to its output cap or the timeout. */
    static boolean loops(byte[] start, Dialect dialect, int maxTokens) {
        return Degenerate.loops(dialect.written(dialect.fromEvents(events(new String(start, UTF_8)))), maxTokens);
    }

    private static List<JsonNode> events(String stream) {
        return new ServerSentEvents()
                .add((stream + "\n\n").getBytes(UTF_8)).stream()
                        .map(ServerSentEvents::dataIn)
                        .filter(data -> !data.isEmpty() && !data.equals("[DONE]"))
                        // Skipping an event that is damaged could leave a hole in the summary.
                        .map(data -> json(data).orElseGet(() -> Json.object().put("type", "error")))
                        .toList();
    }

    private static Optional<JsonNode> json(String text) {
        try {
            return Optional.of(Json.MAPPER.readTree(text)).filter(JsonNode::isContainerNode);
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }
}
