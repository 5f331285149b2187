package io.compactor.transcript;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.UTF8JsonGenerator;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializable;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One valid JSON value as UTF-8. Jackson writes it byte for byte. Nobody changes the array. */
@JsonDeserialize(using = RawJson.Reader.class)
public final class RawJson implements JsonSerializable {
    private final byte[] bytes;

    public RawJson(byte[] bytes) {
        this.bytes = bytes;
    }

    public static RawJson of(JsonNode value) {
        return new RawJson(Json.bytes(value));
    }

    public static RawJson of(String json) {
        return new RawJson(json.getBytes(UTF_8));
    }

    public byte[] bytes() {
        return bytes;
    }

    public int length() {
        return bytes.length;
    }

    /** A fresh tree, which the caller may change. */
    public JsonNode tree() {
        return Json.tree(bytes);
    }

    /** Equal but for layout and the order of keys. */
    public boolean sameValue(RawJson other) {
        return equals(other) || tree().equals(other.tree());
    }

    @Override
    public void serialize(JsonGenerator out, SerializerProvider provider) throws IOException {
        out.writeRawValue(new Verbatim(bytes, out));
    }

    @Override
    public void serializeWithType(JsonGenerator out, SerializerProvider provider, TypeSerializer types)
            throws IOException {
        serialize(out, provider);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RawJson raw && Arrays.equals(bytes, raw.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return new String(bytes, UTF_8);
    }

    /** Copies an object or a list out of the source that {@link Json#read} names, and rewrites anything else. */
    static final class Reader extends JsonDeserializer<RawJson> {
        @Override
        public RawJson deserialize(JsonParser in, DeserializationContext context) throws IOException {
            int start = (int) in.currentTokenLocation().getByteOffset();
            if (start >= 0
                    && in.currentToken().isStructStart()
                    && context.getAttribute(RawJson.class) instanceof byte[] source) {
                in.skipChildren();
                return new RawJson(Arrays.copyOfRange(
                        source, start, (int) in.currentLocation().getByteOffset()));
            }
            return of(context.readTree(in));
        }
    }

    /** Hands a byte-based generator the stored bytes, so that they are never decoded. */
    @SuppressWarnings("serial")
    private static final class Verbatim extends SerializedString {
        Verbatim(byte[] bytes, JsonGenerator out) {
            super(out instanceof UTF8JsonGenerator ? "" : new String(bytes, UTF_8));
            _unquotedUTF8Ref = bytes;
        }
    }
}
