package io.compactor.summary;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A call's arguments with their JSON escapes undone: each plain value under its nearest key, in order. */
record Arguments(List<Value> values) {
    /** Free-text arguments are one value with an empty key. */
    record Value(String key, String text) {}

    static Arguments of(String arguments) {
        List<Value> values = new ArrayList<>();
        if (arguments.stripLeading().startsWith("{")) {
            Json.objectIn(arguments)
                    .ifPresentOrElse(tree -> collect("", tree, values), () -> values.add(new Value("", arguments)));
        } else {
            values.add(new Value("", arguments));
        }
        return new Arguments(values);
    }

    private static void collect(String key, JsonNode node, List<Value> values) {
        if (node.isArray()) {
            node.forEach(element -> collect(key, element, values));
        } else if (node.isObject()) {
            for (Map.Entry<String, JsonNode> field : node.properties()) {
                collect(field.getKey(), field.getValue(), values);
            }
        } else if (!node.isNull()) {
            values.add(new Value(key, node.asText()));
        }
    }

    /** One {@code key: value} a line. */
    String text() {
        return values.stream()
                .map(value -> value.key().isEmpty() ? value.text() : value.key() + ": " + value.text())
                .collect(Collectors.joining("\n"));
    }
}
