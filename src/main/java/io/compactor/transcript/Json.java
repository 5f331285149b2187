package io.compactor.transcript;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;

/** The one JSON configuration: snake_case keys, exact decimals, strings of any length. */
public final class Json {
    public static final ObjectMapper MAPPER = JsonMapper.builder(factory(StreamReadConstraints.DEFAULT_MAX_DEPTH))
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    /** What an editor saves for an empty text. Jackson needs four bytes to see a mark. */
    private static final Set<String> BARE_MARKS = Set.of("efbbbf", "fffe", "feff");

    private Json() {}

    /** A factory whose parsers refuse JSON that is nested deeper than {@code maxDepth}. */
    public static JsonFactory factory(int maxDepth) {
        return JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(maxDepth)
                        .maxStringLength(Integer.MAX_VALUE)
                        .build())
                .build();
    }

    public static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    public static ArrayNode array() {
        return MAPPER.createArrayNode();
    }

    /** Parses bytes that are known to be JSON. */
    public static JsonNode tree(byte[] json) {
        try {
            return MAPPER.readTree(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Binds a record, keeping each {@link RawJson} in it as the bytes that it has in {@code json}. */
    public static <T> T read(byte[] json, Class<T> type) throws IOException {
        return MAPPER.readerFor(type).withAttribute(RawJson.class, json).readValue(json);
    }

    /** The object that {@code text} holds, if it is one. */
    public static Optional<ObjectNode> objectIn(String text) {
        try {
            JsonNode tree = MAPPER.reader()
                    .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readTree(text);
            return tree instanceof ObjectNode object ? Optional.of(object) : Optional.empty();
        } catch (JsonProcessingException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    /** Writing straight to UTF-8 keeps a lone surrogate, which a detour through a string would lose. */
    public static byte[] bytes(Object value) {
        try {
            return MAPPER.writeValueAsBytes(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * A file or a record as UTF-8 without a byte-order mark. Jackson knows UTF-16 by its mark or by an ASCII first
     * character. Malformed bytes stay as they are, for the caller's parser to report.
     */
    @Internal
    public static byte[] utf8(byte[] saved) {
        if (saved.length < 4 && BARE_MARKS.contains(HexFormat.of().formatHex(saved))) {
            return new byte[0];
        }
        try (JsonParser in = MAPPER.createParser(saved)) {
            if (in.getInputSource() instanceof Reader decoded) {
                StringWriter text = new StringWriter();
                decoded.transferTo(text);
                return text.toString().getBytes(UTF_8);
            }
            int mark = (int) in.currentLocation().getByteOffset();
            return mark == 0 ? saved : Arrays.copyOfRange(saved, mark, saved.length);
        } catch (IOException malformed) {
            return saved;
        }
    }

    @Internal
    public static String text(byte[] saved) {
        return new String(utf8(saved), UTF_8);
    }
}
