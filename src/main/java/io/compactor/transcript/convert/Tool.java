package io.compactor.transcript.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import org.jspecify.annotations.Nullable;

/**
 * A tool that the client runs.
 *
 * @param schema of its arguments; null if it takes free text
 * @param grammar the {@code syntax} and {@code definition} of that text, if it has any
 */
record Tool(
        String name,
        String description,
        @Nullable JsonNode schema,
        boolean strict,
        @Nullable ObjectNode grammar) {
    static Tool function(String name, JsonNode definition, JsonNode schema) {
        JsonNode given = schema.isObject() ? schema : Json.object().put("type", "object");
        return new Tool(
                name,
                definition.path("description").asText(""),
                given,
                definition.path("strict").asBoolean(false),
                null);
    }

    static Tool freeText(String name, JsonNode definition, JsonNode grammar) {
        ObjectNode rules = grammar instanceof ObjectNode object && object.has("definition")
                ? object.deepCopy().retain("syntax", "definition")
                : null;
        return new Tool(name, definition.path("description").asText(""), null, false, rules);
    }

    /** Puts the fields that every format has into {@code definition}. */
    ObjectNode describedIn(ObjectNode definition) {
        definition.put("name", Names.ofTool(name));
        return description.isEmpty() ? definition : definition.put("description", description);
    }
}
