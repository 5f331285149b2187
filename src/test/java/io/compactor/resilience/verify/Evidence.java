package io.compactor.resilience.verify;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/**
 * All that is known of one session after a run.
 *
 * @param context what the API says of it at the end, as are {@code items} and {@code checkpoints}
 * @param requests its committed records in their order, as are the rest
 */
public record Evidence(
        Sent sent,
        JsonNode context,
        List<JsonNode> items,
        List<JsonNode> checkpoints,
        List<JsonNode> requests,
        List<JsonNode> results,
        List<JsonNode> windows,
        List<JsonNode> rejections) {

    /** An agent's side: events 1 to {@code acknowledged}, and the answers to them if they went over HTTP. */
    public record Sent(Conversation conversation, int acknowledged, List<JsonNode> answers) {}

    /** A fork of {@code parent} at its last acknowledged event, and what the API says of the fork at the end. */
    public record Fork(Sent parent, JsonNode context, List<JsonNode> items, List<JsonNode> checkpoints) {}

    /**
     * A conversation whose agent sent its whole history each time, and whose session was seen to hold {@code
     * acknowledged} items.
     */
    public record History(Sent sent, List<Forwarded> forwarded, List<JsonNode> items) {}

    /** What reached the provider in place of a history of {@code length} items. */
    public record Forwarded(int length, JsonNode items) {}
}
