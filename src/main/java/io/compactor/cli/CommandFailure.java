package io.compactor.cli;

import org.jspecify.annotations.Nullable;

/** Ends a command with one line on standard error, for a cause that its user can fix. */
public final class CommandFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int exitCode;

    public CommandFailure(String message) {
        this(message, null);
    }

    public CommandFailure(String message, @Nullable Throwable cause) {
        this(message, cause, 1);
    }

    private CommandFailure(String message, @Nullable Throwable cause, int exitCode) {
        super(message, cause);
        this.exitCode = exitCode;
    }

    /** A wrong flag or setting, which exits with 2. */
    public static CommandFailure badSetting(String message) {
        return new CommandFailure(message, null, 2);
    }

    int exitCode() {
        return exitCode;
    }
}
