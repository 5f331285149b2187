package io.compactor.session;

/** @deprecated Holds nothing. Read a context with {@link SessionReader#context}. */
@Deprecated
public final class ReadAhead {
    public static final ReadAhead NONE = new ReadAhead();

    private ReadAhead() {}
}
