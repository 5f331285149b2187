package io.compactor.session;

import io.compactor.Internal;

/** Bytes that a later release wrote. Reading on could misread them, so the instance must stop. */
public final class NewerFormatException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public NewerFormatException(String what, int found, int known) {
        super("%s has format version %d, and this release reads up to %d; run the release that wrote it, or a later one"
                .formatted(what, found, known));
    }

    @Internal
    public NewerFormatException(String found) {
        super("the session store holds " + found
                + ", which this release cannot read; run the release that wrote it, or a later one");
    }
}
