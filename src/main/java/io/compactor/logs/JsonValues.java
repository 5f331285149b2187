package io.compactor.logs;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.Reader;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The JSON values of a file, in one spelling whatever wrote them: layout, escapes, the order of keys and the notation
 * of numbers leave no trace. Values may share a line or span several.
 */
final class JsonValues {
    private static final int DEEPEST = 500;
    /** Messages lie no deeper than in a list of request bodies. */
    private static final int DEEPEST_WITH_LINE = 3;

    private static final int LONGEST_WHOLE_NUMBER = 40;
    private static final JsonFactory FACTORY = Json.factory(DEEPEST);
    private static final JsonNodeFactory NODES = Json.MAPPER.getNodeFactory();
    private static final List<String> LEADING_KEYS = List.of("type", "role", "id", "name");
    private static final Comparator<String> KEY_ORDER =
            Comparator.comparingInt(JsonValues::rank).thenComparing(Comparator.naturalOrder());

    private final List<JsonNode> values = new ArrayList<>();
    private final IdentityHashMap<JsonNode, Integer> lines = new IdentityHashMap<>();
    private final List<String> warnings = new ArrayList<>();

    /** Throws {@link LogException}. */
    JsonValues(byte[] text) {
        int end = text.length;
        // A crash can leave a file padded with zeros.
        while (end > 0 && text[end - 1] >= 0 && text[end - 1] <= ' ') {
            end--;
        }
        boolean closed = end > 0 && (text[end - 1] == '}' || text[end - 1] == ']');
        try (JsonParser whole = FACTORY.createParser(text)) {
            // Jackson decodes UTF-16 with a reader. There a character has two bytes, and a cut can fall between them.
            if (whole.getInputSource() instanceof Reader && end % 2 == 1) {
                closed &= end < text.length;
                end = Math.min(text.length, end + 1);
            }
            try (JsonParser in = FACTORY.createParser(text, 0, end)) {
                readAll(in, end, closed);
            }
        } catch (IOException e) {
            throw new LogException(1, "it is not UTF-8 or UTF-16 text" + LogFile.KINDS);
        }
    }

    List<JsonNode> values() {
        return values;
    }

    List<String> warnings() {
        return warnings;
    }

    /** Where a value starts that lies at the top or in a list near it. */
    int lineOf(JsonNode value) {
        return lines.getOrDefault(value, 1);
    }

    private void readAll(JsonParser in, int end, boolean closed) {
        int start = 0;
        try {
            while (in.nextToken() != null) {
                start = in.currentTokenLocation().getLineNr();
                if (!in.currentToken().isStructStart()) {
                    throw new LogException(
                            start, "a log holds JSON objects or lists, and this is neither" + kindsAtStart());
                }
                values.add(read(in, 0));
                start = 0;
            }
        } catch (IOException | NumberFormatException e) {
            int line = in.currentLocation().getLineNr();
            // In UTF-16 Jackson counts characters, without the byte-order mark and a last half of one.
            boolean atEnd = in.currentLocation().getByteOffset() >= end
                    || 2 * (in.currentLocation().getCharOffset() + 2) >= end;
            boolean endsEarly = String.valueOf(e.getMessage()).startsWith("Unexpected end-of-input")
                    || (atEnd && start > 0 && !closed);
            if (endsEarly && start == line && !values.isEmpty()) {
                warnings.add("line " + line + ": the last line is cut off, and is left out");
            } else if (endsEarly) {
                throw new LogException(line, "the JSON that starts on line " + Math.max(1, start) + " ends too early");
            } else {
                throw new LogException(
                        line, broken(e, start, line, in.currentLocation().getColumnNr()) + kindsAtStart());
            }
        }
    }

    /** A file that fails before its first value may be of another kind, and not damaged. */
    private String kindsAtStart() {
        return values.isEmpty() ? LogFile.KINDS : "";
    }

    /** Jackson's own message may quote the text, so only the kind and the place are passed on. */
    private static String broken(Exception cause, int start, int line, int column) {
        String message = String.valueOf(cause.getMessage());
        if (cause instanceof StreamConstraintsException || cause instanceof NumberFormatException) {
            return message.contains("nesting depth")
                    ? "the JSON is nested deeper than " + DEEPEST + " levels"
                    : "a number or a key is too long";
        }
        if (message.startsWith("Invalid UTF-8")) {
            return "the text is not UTF-8; save it as UTF-8 or UTF-16";
        }
        if (message.contains("CTRL-CHAR, code 10)") || message.contains("CTRL-CHAR, code 13)")) {
            return "the line ends in the middle of a JSON string";
        }
        if (start == 0) {
            return "this is not JSON";
        }
        String within = start == line ? "" : ", in the value that starts on line " + start;
        return "the JSON is broken near column " + column + within;
    }

    private JsonNode read(JsonParser in, int depth) throws IOException {
        int line = in.currentTokenLocation().getLineNr();
        JsonNode value = switch (in.currentToken()) {
            case START_OBJECT -> object(in, depth);
            case START_ARRAY -> array(in, depth);
            case VALUE_STRING -> NODES.textNode(in.getText());
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> number(in.getDecimalValue());
            case VALUE_TRUE, VALUE_FALSE -> NODES.booleanNode(in.getBooleanValue());
            default -> NODES.nullNode();
        };
        if (depth <= DEEPEST_WITH_LINE) {
            lines.put(value, line);
        }
        return value;
    }

    private ObjectNode object(JsonParser in, int depth) throws IOException {
        Map<String, JsonNode> fields = new TreeMap<>(KEY_ORDER);
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            in.nextToken();
            fields.put(name, read(in, depth + 1));
        }
        return Json.object().setAll(fields);
    }

    private ArrayNode array(JsonParser in, int depth) throws IOException {
        ArrayNode array = Json.array();
        while (in.nextToken() != JsonToken.END_ARRAY) {
            array.add(read(in, depth + 1));
        }
        return array;
    }

    private static JsonNode number(BigDecimal written) {
        BigDecimal value = written.stripTrailingZeros();
        boolean whole = value.scale() <= 0 && value.scale() > -LONGEST_WHOLE_NUMBER;
        return whole ? NODES.numberNode(value.toBigInteger()) : NODES.numberNode(value);
    }

    private static int rank(String key) {
        int index = LEADING_KEYS.indexOf(key);
        return index < 0 ? LEADING_KEYS.size() : index;
    }
}
