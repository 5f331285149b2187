package io.compactor.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.provider.ServerSentEvents;
import io.compactor.provider.dialect.Errors;
import io.compactor.provider.dialect.Overflow;
import io.compactor.transcript.Json;
import java.io.ByteArrayOutputStream;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the start of a provider's answer, to find a refusal that another try could avoid before the client sees it. */
final class Opening {
    /** An answer that is no stream and longer than this is no error. */
    private static final int LONGEST_DOCUMENT = 64 * 1024;

    /** Events that a provider sends before it has looked at the prompt. */
    private static final Set<String> PRELIMINARY =
            Set.of("response.created", "response.queued", "response.in_progress", "ping", "keepalive");

    /** z.ai tells an overflow as the reason why an empty answer ended. */
    private static final String FULL_WINDOW = "model_context_window_exceeded";

    private final int status;
    private final @Nullable ServerSentEvents events;
    private final ByteArrayOutputStream document = new ByteArrayOutputStream();
    private JsonNode firstEvent = MissingNode.getInstance();

    Opening(int status, boolean isStream) {
        this.status = status;
        this.events = isStream ? new ServerSentEvents() : null;
    }

    /** Takes the next chunk, and returns whether it has seen enough. */
    boolean add(byte[] chunk) {
        if (events == null) {
            document.writeBytes(chunk);
            return document.size() > LONGEST_DOCUMENT;
        }
        for (byte[] frame : events.add(chunk)) {
            String data = ServerSentEvents.dataIn(frame);
            JsonNode event = parsed(data);
            if (!data.isEmpty() && !isPreliminary(event)) {
                firstEvent = event;
                return true;
            }
        }
        return false;
    }

    /** A Chat stream opens with a chunk that holds only the role, or on Azure no choice at all. */
    private static boolean isPreliminary(JsonNode event) {
        JsonNode choice = event.path("choices").path(0);
        return PRELIMINARY.contains(event.path("type").asText(""))
                || (event.has("choices")
                        && Errors.inside(event).isEmpty()
                        && !choice.hasNonNull("finish_reason")
                        && saysNothing(choice));
    }

    private static boolean saysNothing(JsonNode choice) {
        return choice.path(choice.has("delta") ? "delta" : "message")
                .propertyStream()
                .allMatch(field -> field.getKey().equals("role")
                        || (field.getValue().isEmpty()
                                && field.getValue().asText("").isEmpty()));
    }

    Optional<Overflow.Figures> overflow() {
        JsonNode said = said();
        JsonNode choice = said.path("choices").path(0);
        if (isWordless()) {
            return Optional.of(Overflow.Figures.TOO_LARGE);
        }
        if (choice.path("finish_reason").asText("").equals(FULL_WINDOW) && saysNothing(choice)) {
            return Optional.of(new Overflow.Figures(null, null));
        }
        return isError(said) ? Errors.overflow(status, said) : Optional.empty();
    }

    /** Cerebras refuses a long prompt in this way, and other servers anything. */
    private boolean isWordless() {
        return status == 400 && said().isMissingNode();
    }

    boolean refusesThinking() {
        JsonNode said = said();
        return status <= 400 && isError(said) && Errors.refusesThinking(said);
    }

    boolean refusesRepeatedRoles() {
        JsonNode said = said();
        return isError(said) && Errors.refusesRepeatedRoles(said);
    }

    private boolean isError(JsonNode said) {
        return status >= 400 || Errors.inside(said).isPresent();
    }

    private JsonNode said() {
        return events == null ? parsed(document.toString(UTF_8)) : firstEvent;
    }

    private static JsonNode parsed(String text) {
        try {
            return Json.MAPPER.readTree(text);
        } catch (JsonProcessingException | NumberFormatException notJson) {
            return TextNode.valueOf(text);
        }
    }
}
