package io.compactor.sdk.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.TreeMap;

/** An item or a top-level field of a model call, as compact JSON. Parts are told apart by their digests. */
record Part(byte[] json, Digest digest) {
    private static final List<String> MARKS = List.of("cache_control", "prompt_cache_breakpoint");
    private static final List<String> CONTENTS = List.of("content", "output");
    private static final int BYTES_PER_TOKEN = 3;
    private static final int LONGEST_RUN = 15_000;

    record Digest(long high, long low) {
        static Digest of(byte[] bytes) {
            try {
                ByteBuffer hash =
                        ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(bytes));
                return new Digest(hash.getLong(), hash.getLong());
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException("every JVM has SHA-256", e);
            }
        }
    }

    static Part of(JsonNode value) {
        byte[] json = Json.bytes(value);
        return new Part(json, Digest.of(json));
    }

    /** Tokens, on the high side: one for three bytes, and 5,000 for an image or another long run of base64. */
    long estimate() {
        long counted = 0;
        int run = 0;
        for (byte next : json) {
            run = Character.isLetterOrDigit(next) || next == '+' || next == '/' ? run + 1 : 0;
            counted += run <= LONGEST_RUN ? 1 : 0;
        }
        return counted / BYTES_PER_TOKEN + 1;
    }

    /** A digest that ignores cache marks, the order of keys, and a string against one text block. */
    Digest meaning() {
        return Digest.of(Json.bytes(sorted(unmark(Json.parse(json), true))));
    }

    Part unmarked() {
        return of(unmark(Json.parse(json), false));
    }

    /** Goes down through content alone, since a key in a call's arguments is the tool's data. */
    private static JsonNode unmark(JsonNode value, boolean asBlocks) {
        if (value instanceof ObjectNode object) {
            object.remove(MARKS);
            for (String name : CONTENTS) {
                JsonNode content = object.path(name);
                if (asBlocks && content.isTextual()) {
                    object.putArray(name).addObject().put("type", "text").set("text", content);
                } else {
                    unmark(content, asBlocks);
                }
            }
        } else {
            value.forEach(block -> unmark(block, asBlocks));
        }
        return value;
    }

    private static JsonNode sorted(JsonNode value) {
        if (value instanceof ObjectNode object) {
            TreeMap<String, JsonNode> fields = new TreeMap<>();
            object.properties().forEach(field -> fields.put(field.getKey(), field.getValue()));
            object.removeAll().setAll(fields);
        }
        value.forEach(Part::sorted);
        return value;
    }
}
