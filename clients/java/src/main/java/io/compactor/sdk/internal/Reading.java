package io.compactor.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the opening and the usage in a provider's answer. It holds no more of a stream than one event. */
final class Reading {
    /** Providers and gateways send these before the prompt has been looked at. */
    private static final Set<String> PRELIMINARY =
            Set.of("response.created", "response.queued", "response.in_progress", "message_start", "ping", "keepalive");

    private static final Set<String> LAST =
            Set.of("message_stop", "response.completed", "response.incomplete", "response.failed");
    private static final int MOST_BYTES = 32 << 20;

    private final boolean isStream;
    private final ByteArrayOutputStream unread = new ByteArrayOutputStream();
    private final StringBuilder data = new StringBuilder();
    private final ObjectNode usage = Json.object();
    private @Nullable JsonNode opening;
    private boolean isOver;

    Reading(boolean isStream) {
        this.isStream = isStream;
    }

    /** The whole document, or the first event that is not preliminary. Null until that has come. */
    @Nullable
    JsonNode opening() {
        return opening;
    }

    JsonNode usage() {
        return usage;
    }

    boolean isOver() {
        return isOver;
    }

    void add(byte[] chunk, int offset, int length) {
        if (isOver) {
            return;
        }
        int start = offset;
        for (int i = offset; isStream && i < offset + length; i++) {
            if (chunk[i] == '\n') {
                unread.write(chunk, start, i - start);
                endLine();
                start = i + 1;
            }
        }
        unread.write(chunk, start, offset + length - start);
        isOver |= unread.size() + data.length() > MOST_BYTES;
    }

    void end() {
        if (!isOver && isStream) {
            endLine();
            endLine();
        } else if (!isOver) {
            JsonNode document = Json.parse(unread.toByteArray());
            opening = document.isMissingNode()
                    ? TextNode.valueOf(unread.toString(UTF_8).strip())
                    : document;
            merge(document.path("usage"));
        }
        isOver = true;
    }

    private void endLine() {
        String line = unread.toString(UTF_8);
        unread.reset();
        if (line.startsWith("data:")) {
            data.append(line, "data:".length(), line.length()).append('\n');
        } else if (line.isBlank()) {
            String event = data.toString().strip();
            data.setLength(0);
            isOver |= event.equals("[DONE]");
            if (!event.isEmpty()
                    && (opening == null || event.contains("\"usage\"") || event.contains("message_stop"))) {
                take(Json.parse(event.getBytes(UTF_8)));
            }
        }
    }

    private void take(JsonNode event) {
        if (opening == null && !isPreliminary(event)) {
            opening = event;
        }
        List.of("/message/usage", "/response/usage", "/usage").forEach(place -> merge(event.at(place)));
        isOver |= LAST.contains(event.path("type").asText());
    }

    /** Anthropic's figures are cumulative, and a later event leaves out, or gives as 0, those that are unchanged. */
    private void merge(JsonNode figures) {
        for (Map.Entry<String, JsonNode> figure : figures.properties()) {
            JsonNode value = figure.getValue();
            if (!value.isNull() && !(value.isNumber() && value.asDouble() == 0 && usage.has(figure.getKey()))) {
                usage.set(figure.getKey(), value);
            }
        }
    }

    /** A Chat stream opens with a chunk that holds only the role, or on Azure no choice at all. */
    private static boolean isPreliminary(JsonNode event) {
        JsonNode choice = event.at("/choices/0");
        return PRELIMINARY.contains(event.path("type").asText())
                || (event.hasNonNull("choices")
                        && Overflows.saysNothing(choice)
                        && !Json.isGiven(choice.path("finish_reason"))
                        && Overflows.errorIn(event).isEmpty());
    }
}
