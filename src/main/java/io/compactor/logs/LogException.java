package io.compactor.logs;

/** A log cannot be read or played. The message names the line and the cause; the caller knows the file. */
public final class LogException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public LogException(String cause) {
        super(cause, null, false, false);
    }

    /** Line 0 is for an event that no file holds. */
    public LogException(int line, String cause) {
        this(line == 0 ? cause : "line " + line + ": " + cause);
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
