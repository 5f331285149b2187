package io.compactor.transcript;

/** An item that its format cannot hold. The message names the cause and quotes no transcript text. */
public final class MalformedItemException extends RuntimeException {
    private static final long serialVersionUID = 1;

    MalformedItemException(String message) {
        super(message, null, false, false);
    }
}
