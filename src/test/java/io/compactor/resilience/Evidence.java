package io.compactor.resilience;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/**
 * All that is known of one session after a run.
 *
 * @param context what the API says of it at the end, as are {@code items} and {@code checkpoints}
 * @param requests its committed records in their order, as are the rest
 */
record Evidence(
        Sent sent,
        JsonNode context,
        List<JsonNode> items,
        List<JsonNode> checkpoints,
        List<JsonNode> requests,
        List<JsonNode> results,
        List<JsonNode> windows,
        List<JsonNode> rejections) {

    /** An agent's side: events 1 to {@code acknowledged}, and the answers to them if they went over HTTP. */
    record Sent(Conversation conversation, int acknowledged, List<JsonNode> answers) {}
}
