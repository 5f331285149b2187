package io.compactor.records;

/** Bad input: a stable code, and a message that names the cause without quoting transcript text. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int LONGEST_QUOTE = 80;

    /** Why a record is refused. */
    public enum Code implements Named {
        MISSING_KEY,
        INVALID_SESSION_ID,
        INVALID_JSON,
        TOO_DEEP,
        TOO_LARGE,
        TOO_MANY_ITEMS,
        UNKNOWN_FIELD,
        INVALID_FIELD,
        INVALID_POLICY,
        MALFORMED_ITEM,
        WRONG_FORMAT,
        UNKNOWN_SEQ,
        SESSION_NOT_FOUND,
        VERSION_CONFLICT,
        EVENT_ID_CONFLICT,
        INVALID_RESULT,
        INTERNAL_ERROR,
        SESSION_EXISTS
    }

    private final Code code;
    private final String reason;

    public Refusal(Code code, String reason) {
        super(reason, null, false, false);
        this.code = code;
        this.reason = reason;
    }

    public Code code() {
        return code;
    }

    public String reason() {
        return reason;
    }

    /** A name that the sender chose, short and on one line, for a message. */
    public static String quoted(String name) {
        StringBuilder quoted = new StringBuilder("`");
        name.codePoints()
                .limit(LONGEST_QUOTE)
                .forEach(c -> quoted.appendCodePoint(Character.isISOControl(c) ? '?' : c));
        return quoted.append('`').toString();
    }
}
