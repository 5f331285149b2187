package io.compactor.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.session.match.Hashes;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Hashes what an item says, so that the ways in which clients write the same item again make no difference. */
final class Meaning {
    private static final Set<String> MARKS = Set.of("cache_control", "prompt_cache_breakpoint");
    /** Clients keep or strip these on an item as they please. */
    private static final Set<String> BOOKKEEPING = Set.of("id", "status");

    private static final Set<String> CONTENT = Set.of("content", "output", "system");
    private static final Set<String> TEXT_TYPES = Set.of("text", "input_text", "output_text");

    private final MessageDigest digest = Hashes.digest();

    byte[] ofItem(Format format, JsonNode item) {
        text(format.name());
        fields(
                item,
                name -> BOOKKEEPING.contains(name)
                        || (name.equals("type") && item.path(name).asText().equals("message")),
                true);
        return done();
    }

    /** Like {@link #ofItem}, with each result standing for nothing but its call's id. */
    byte[] ofCalls(Format format, JsonNode item, int results) {
        Set<Integer> all = IntStream.range(0, results).boxed().collect(Collectors.toSet());
        return ofItem(format, format.withResultsCleared(item.deepCopy(), all, ""));
    }

    byte[] ofSetting(ObjectNode setting) {
        fields(setting, name -> false, true);
        return done();
    }

    private byte[] done() {
        return Arrays.copyOf(digest.digest(), Hashes.LENGTH);
    }

    /** Within a call's arguments everything is the tool's data, and only {@code wire} values have a provider's meaning. */
    private void value(JsonNode value, boolean wire) {
        if (value.isObject()) {
            fields(value, name -> false, wire);
        } else if (value.isArray()) {
            digest.update((byte) '[');
            value.forEach(element -> value(element, wire));
            digest.update((byte) ']');
        } else if (value.isTextual()) {
            text(value.textValue());
        } else {
            digest.update((byte) '=');
            text(value.isNumber() ? value.decimalValue().stripTrailingZeros().toString() : value.asText());
        }
    }

    private void fields(JsonNode object, Predicate<String> skipped, boolean wire) {
        digest.update((byte) '{');
        object.propertyStream().sorted(Map.Entry.comparingByKey()).forEach(field -> {
            String name = field.getKey();
            if (!skipped.test(name) && !(wire && (MARKS.contains(name) || saysNothing(field.getValue())))) {
                text(name);
                if (wire) {
                    wireValue(name, field.getValue());
                } else {
                    value(field.getValue(), false);
                }
            }
        });
        digest.update((byte) '}');
    }

    private void wireValue(String name, JsonNode value) {
        if (value.isTextual() && CONTENT.contains(name)) {
            value(Json.array().add(Json.object().put("type", "text").set("text", value)), true);
        } else if (value.isTextual() && name.equals("arguments")) {
            value(Json.objectIn(value.textValue()).map(JsonNode.class::cast).orElse(value), false);
        } else if (name.equals("type") && TEXT_TYPES.contains(value.asText())) {
            text("text");
        } else {
            value(value, !name.equals("input") && !name.equals("arguments"));
        }
    }

    private static boolean saysNothing(JsonNode value) {
        return value.isNull()
                || (value.isArray() && value.isEmpty())
                || (value.isBoolean() && !value.booleanValue())
                || "".equals(value.textValue());
    }

    private void text(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        digest.update(ByteBuffer.allocate(1 + Integer.BYTES)
                .put((byte) '"')
                .putInt(bytes.length)
                .array());
        digest.update(bytes);
    }
}
