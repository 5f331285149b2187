package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Changes JSON lines as a fuzzer's bytes say, so that they are still JSON. Four bytes name a value and what it becomes. */
final class JsonEdits {
    private static final int MOST_EDITS = 12;
    private static final int MOST_VALUES = 3_000;
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String ODD_VALUES = """
            [null, true, false, 0, 1, -1, 2, 1.5, 1000, 2147483647, 2147483648, 9223372036854775807,
             -9223372036854775808, 100000000000000000000, 1e300, "", " ", "0", "\\u0000", "\\n", "LONG", "LONG LONG LONG",
             "+999999999-12-31T23:59:59Z", "99999999999d", "data:", "{", [], [null], [[]], [{}], [1], [""], {}, {"type": "x"}]
            """;

    private record Place(JsonNode parent, String name, int index) {
        JsonNode value() {
            return parent.isObject() ? parent.get(name) : parent.get(index);
        }

        void set(JsonNode value) {
            if (parent instanceof ObjectNode object) {
                object.set(name, value.deepCopy());
            } else {
                ((ArrayNode) parent).set(index, value.<JsonNode>deepCopy());
            }
        }

        void remove() {
            if (parent instanceof ObjectNode object) {
                object.remove(name);
            } else {
                ((ArrayNode) parent).remove(index);
            }
        }

        /** Puts another place's value beside this one, under its own name. */
        void insert(Place other) {
            if (parent instanceof ObjectNode object) {
                object.set(other.name, other.value().deepCopy());
            } else {
                ((ArrayNode) parent).insert(index, other.value().<JsonNode>deepCopy());
            }
        }
    }

    private JsonEdits() {}

    /** What is not JSON stays as it is. */
    static byte[] apply(byte[] lines, byte[] edits, int from) throws IOException {
        ArrayNode all = JSON.createArrayNode();
        try (var parser = JSON.createParser(lines)) {
            while (parser.nextToken() != null) {
                all.add(JSON.<JsonNode>readTree(parser));
            }
        } catch (IOException notJson) {
            return lines;
        }
        JsonNode odd = JSON.readTree(ODD_VALUES);
        ByteBuffer in = ByteBuffer.wrap(edits, from, Math.min(edits.length - from, 4 * MOST_EDITS));
        for (List<Place> places = places(all);
                in.remaining() >= 4 && !places.isEmpty() && places.size() < MOST_VALUES;
                places = places(all)) {
            Place place = places.get(in.getChar() % places.size());
            int choice = in.getChar();
            int which = choice / 6;
            switch (choice % 6) {
                case 0 -> place.remove();
                case 1, 2 -> place.set(odd.get(which % odd.size()));
                case 3 -> place.set(places.get(which % places.size()).value());
                case 4 -> place.insert(which % 2 == 0 ? place : places.get(which / 2 % places.size()));
                default -> {
                    String text = place.value().asText();
                    place.set(TextNode.valueOf(text.substring(0, which % (text.length() + 1))));
                }
            }
        }
        return all.valueStream()
                .map(value -> value + "\n")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
    }

    private static List<Place> places(JsonNode parent) {
        List<Place> places = new ArrayList<>();
        parent.fieldNames().forEachRemaining(name -> places.add(new Place(parent, name, 0)));
        for (int index = 0; parent.isArray() && index < parent.size(); index++) {
            places.add(new Place(parent, "items", index));
        }
        parent.forEach(child -> places.addAll(places(child)));
        return places;
    }
}
