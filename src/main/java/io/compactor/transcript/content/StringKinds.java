package io.compactor.transcript.content;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The one rule that tells what a string in an item is, from its value and its place. Counting, reading and clipping all
 * follow it. A string is text unless something shows that it is not.
 */
public final class StringKinds {
    public enum Kind {
        TEXT,
        /** An id, or a word of the protocol. */
        LABEL,
        /** Media or ciphertext. */
        ENCODED
    }

    private static final int LONGEST_LABEL = 200;
    private static final int SHORTEST_DATA = 16;
    /** No word, path or hash is this long. */
    private static final int SHORTEST_UNNAMED_DATA = 200;

    private static final int SHORTEST_WRAPPED_LINE = 60;

    private static final Set<String> LABELS = Set.of(
            "id", "type", "role", "status", "format", "detail", "media_type", "mime_type", "mimeType", "clear_at");
    /** A model reads these fields as they are written, also when a tool has printed base64 into them. */
    private static final Set<String> PROSE =
            Set.of("text", "content", "output", "stdout", "stderr", "logs", "code", "diff", "input", "arguments");
    /** The provider acts on these fields, and shows its model nothing of them. */
    private static final Set<String> NOT_SHOWN =
            Set.of("cache_control", "logprobs", "internal_chat_message_metadata_passthrough");

    private static final List<String> MEDIA_TYPE_FIELDS = List.of("type", "media_type", "mime_type", "mimeType");
    private static final Pattern MEDIA_TYPE =
            Pattern.compile("(?:input_|output_)?(?:image|audio|video)(?:/.*)?|application/pdf");
    private static final Pattern SEAL = Pattern.compile("(?i)signature|encrypted|cipher|fingerprint");
    private static final Pattern DATA = Pattern.compile("(?i)data$|blob|bytes|base64|b64");
    private static final Pattern DATA_URL = Pattern.compile("data:[^,\\s]{0,200};base64,");

    private StringKinds() {}

    public static boolean isShown(String key) {
        return !NOT_SHOWN.contains(key);
    }

    /** What {@code value} is, which stands under {@code key} in {@code holder}, alone or in a list. */
    public static Kind kind(JsonNode holder, String key, String value) {
        if (value.length() <= LONGEST_LABEL && (LABELS.contains(key) || key.endsWith("_id"))) {
            return Kind.LABEL;
        }
        if ((PROSE.contains(key) && !isMedia(holder))
                || (key.equals("data") && Content.type(holder).equals("text"))) {
            return Kind.TEXT;
        }
        if (DATA_URL.matcher(value).lookingAt() || isSeal(key, value)) {
            return Kind.ENCODED;
        }
        boolean longEnough = value.length() >= SHORTEST_UNNAMED_DATA
                || (value.length() >= SHORTEST_DATA && DATA.matcher(key).find());
        return longEnough && isBase64(value) ? Kind.ENCODED : Kind.TEXT;
    }

    private static boolean isMedia(JsonNode holder) {
        return MEDIA_TYPE_FIELDS.stream()
                .anyMatch(field ->
                        MEDIA_TYPE.matcher(holder.path(field).asText("")).matches());
    }

    /** Whether a signature or ciphertext vouches for this object, so that its provider would notice any change. */
    public static boolean isSealed(JsonNode holder) {
        return holder.propertyStream()
                .anyMatch(field -> field.getValue().isTextual()
                        && isSeal(field.getKey(), field.getValue().textValue()));
    }

    public static boolean isSeal(String key, String value) {
        return value.indexOf(' ') < 0 && SEAL.matcher(key).find();
    }

    /** Either alphabet of base64, and so hex too: on one line, in dotted pieces, or wrapped at a fixed width. */
    private static boolean isBase64(String value) {
        int line = value.indexOf('\n') + 1;
        if (line > 0 && line <= SHORTEST_WRAPPED_LINE) {
            return false;
        }
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            boolean fits = switch (c) {
                case '+', '/', '-', '_', '=', '\r' -> true;
                case '.' -> line == 0;
                case '\n' -> (i + 1) % line == 0 || i + 1 == value.length();
                default -> c < 128 && Character.isLetterOrDigit(c);
            };
            if (!fits) {
                return false;
            }
        }
        return true;
    }
}
