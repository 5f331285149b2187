package io.compactor.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.compactor.sdk.Format;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The body of a model call, in the parts that turns have in common.
 *
 * @param fields all but the list of items
 */
record Body(Format format, Map<String, Part> fields, List<Part> items) {
    private static final List<String> CAPS = List.of("max_tokens", "max_completion_tokens", "max_output_tokens");

    static Body of(Format format, JsonNode request) {
        Map<String, Part> fields = new LinkedHashMap<>();
        for (Map.Entry<String, JsonNode> field : request.properties()) {
            if (!field.getKey().equals(listName(format))) {
                fields.put(field.getKey(), Part.of(field.getValue()));
            }
        }
        return new Body(
                format,
                fields,
                Json.elements(request.path(listName(format))).map(Part::of).toList());
    }

    static String listName(Format format) {
        return format == Format.RESPONSES ? "input" : "messages";
    }

    /** A tree that can only be written. */
    ObjectNode written() {
        ObjectNode request = Json.object();
        fields.forEach((name, value) -> request.putRawValue(name, raw(value)));
        items.stream().map(Body::raw).forEach(request.putArray(listName(format))::addRawValue);
        return request;
    }

    private static RawValue raw(Part part) {
        return new RawValue(new String(part.json(), UTF_8));
    }

    Map<String, Part.Digest> fieldDigests() {
        Map<String, Part.Digest> digests = new LinkedHashMap<>();
        fields.forEach((name, value) -> digests.put(name, value.digest()));
        return digests;
    }

    List<Part.Digest> itemDigests() {
        return items.stream().map(Part::digest).toList();
    }

    boolean sameAs(Body other) {
        return fieldDigests().equals(other.fieldDigests()) && itemDigests().equals(other.itemDigests());
    }

    Stream<Part> parts() {
        return Stream.concat(fields.values().stream(), items.stream());
    }

    long outputCap() {
        return CAPS.stream()
                .map(fields::get)
                .filter(Objects::nonNull)
                .mapToLong(cap -> Json.parse(cap.json()).asLong())
                .reduce(0, Math::max);
    }
}
