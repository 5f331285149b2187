package io.compactor.gateway;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.wire.Usages;
import io.compactor.transcript.Usage;
import java.util.Set;

/** Puts our item at the head of the upstream's output, and adds the summary's usage. One for each response. */
final class Splice {
    /** The events that come before any item. */
    private static final Set<String> OPENING =
            Set.of("response.created", "response.queued", "response.in_progress", "keepalive", "error");

    private final ObjectNode item;
    private final Usage usage;
    private boolean inserted;

    Splice(ObjectNode item, Usage usage) {
        this.item = item;
        this.usage = usage;
    }

    /** Changes a finished response. */
    ObjectNode into(ObjectNode response) {
        prepend(response);
        return response.set("usage", Usages.plus(response.path("usage"), usage));
    }

    /** Changes and sends the upstream's next event. */
    void send(ObjectNode event, EventStream events) {
        String type = event.path("type").asText();
        if (!inserted && !OPENING.contains(type)) {
            inserted = true;
            events.sendFirstItem(item);
        }
        if (event.path("output_index").isIntegralNumber()) {
            event.put("output_index", event.path("output_index").asLong() + 1);
        }
        if (inserted && event.get("response") instanceof ObjectNode response) {
            if (EventStream.isEnding(type)) {
                into(response);
            } else {
                prepend(response);
            }
        }
        events.send(event);
    }

    private void prepend(ObjectNode response) {
        ArrayNode output = response.get("output") instanceof ArrayNode list ? list : response.putArray("output");
        output.insert(0, item);
    }
}
