package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.concurrent.Futures;
import io.compactor.records.Refusal;
import io.compactor.testing.Fuzzed;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;

/**
 * Each line is a request, and all share a session. One is refused, or goes on as JSON that is cut only if it must be,
 * and goes on alike when it is sent again.
 */
class HistoriesFuzzTest extends Fuzzed {
    HistoriesFuzzTest() {
        super("histories");
    }

    @Override
    protected void check(byte[] input) {
        String text = new String(input, StandardCharsets.ISO_8859_1);
        Format format = text.contains("\"input\":[")
                ? Format.responses()
                : text.contains("tool_use") ? Format.anthropic() : Format.chat();
        Rig rig = new Rig(format);
        Terms terms = Rig.terms(input.length % 2 == 0 ? "named" : null)
                .withPolicy(Json.object().put("context_window", 2_000).put("min_turns_between", 0));
        for (byte[] body : lines(input)) {
            try {
                Optional<HistoryRequest> request = rig.instances.get(0).read("", format, body);
                if (request.isPresent()) {
                    send(rig, request.get(), terms);
                }
            } catch (Refusal refusal) {
                assertThat(refusal.code()).isNotEqualTo(Refusal.Code.INTERNAL_ERROR);
            }
        }
    }

    private static void send(Rig rig, HistoryRequest request, Terms terms) {
        List<Prepared> tries = rig.instances.stream()
                .map(instance -> Futures.join(instance.prepare(rig.sessions, request, terms)))
                .toList();
        Prepared first = tries.get(0);
        JsonNode body = Json.tree(first.body());
        assertThat(body.path("model")).isEqualTo(Json.tree(request.body()).path("model"));
        assertThat(tries.get(1).body())
                .as("the same request at another instance")
                .isEqualTo(first.body());
        assertThat(first.tokens())
                .as("the tokens, of which a failed match has none")
                .isPositive();
        if (first.generation() == 0) {
            assertThat(first.body()).as("a request before the first cut").isEqualTo(request.body());
        }
        if (first.sessionId() != null) {
            rig.summarize(first.sessionId());
        }
    }
}
