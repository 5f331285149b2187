package io.compactor.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import org.jspecify.annotations.Nullable;

/** What may be a session id: 1 to 256 characters of any script. */
public final class SessionIds {
    @Internal
    public static final String RESERVED = "~gateway/";

    private static final int LONGEST = 256;

    private SessionIds() {}

    /** The id that a record's key holds. Throws {@link Refusal}. */
    public static String fromKey(byte @Nullable [] key) {
        if (key == null || key.length == 0) {
            throw new Refusal(Refusal.Code.MISSING_KEY, "the record has no key; it must be the session id");
        }
        try {
            return checked(UTF_8.newDecoder().decode(ByteBuffer.wrap(key)).toString());
        } catch (CharacterCodingException e) {
            throw new Refusal(Refusal.Code.INVALID_SESSION_ID, "the record's key is not UTF-8");
        }
    }

    /** Whether the id, or the start of one, lies where the service keeps its own state within a tenant. */
    @Internal
    public static boolean isReserved(String id) {
        return id.contains(RESERVED);
    }

    /** Returns {@code id}, or throws {@link Refusal}. */
    public static String checked(String id) {
        if (id.isEmpty() || id.codePointCount(0, id.length()) > LONGEST) {
            throw new Refusal(Refusal.Code.INVALID_SESSION_ID, "a session id has 1 to " + LONGEST + " characters");
        }
        if (id.codePoints().anyMatch(c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE)) {
            throw new Refusal(Refusal.Code.INVALID_SESSION_ID, "a session id holds no control character");
        }
        return id;
    }
}
