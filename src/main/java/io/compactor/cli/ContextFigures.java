package io.compactor.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.logs.play.TextTable;

/** The fields of a context document, ready for a terminal. It reads a tree, since the service may be a newer one. */
record ContextFigures(JsonNode context) {
    String text(String field) {
        return Terminal.line(context.path(field).asText());
    }

    String number(String field) {
        return TextTable.number(context.path(field).asLong());
    }

    String fullness() {
        return Math.round(100.0
                        * context.path("tokens").asLong()
                        / Math.max(1, context.path("limit").asLong())) + "%";
    }

    String status() {
        return text("status") + (context.path("compacting").asBoolean() ? ", compacting" : "");
    }

    String line() {
        String problem = context.hasNonNull("problem")
                ? ": " + Terminal.line(context.at("/problem/message").asText())
                : "";
        String reason = context.hasNonNull("checkpoint")
                ? " (" + Terminal.line(context.at("/checkpoint/reason").asText()) + ")"
                : "";
        return "%s  generation %s%s  %s of %s tokens (%s)  %s%s"
                .formatted(
                        text("session_id"),
                        number("generation"),
                        reason,
                        number("tokens"),
                        number("limit"),
                        fullness(),
                        status(),
                        problem);
    }
}
