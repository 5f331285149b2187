package io.compactor.transcript;

import io.compactor.Internal;

/** The words that a view adds to a transcript. Changing one changes contexts that agents have already cached. */
public final class Marks {
    static final String NO_RESULT = "[compactor: this call got no result]";

    @Internal
    public static final String STRAY_RESULT = "[compactor: a tool result that came late or has no call]";

    static final String BRIDGE = "[compactor: the conversation continues]";

    private Marks() {}

    /** Stands where the middle of item {@code seq} was. */
    public static String clipped(long seq) {
        return "\n[compactor: clipped here; the whole item is seq " + seq + "]\n";
    }

    /** Stands where the tool output of item {@code seq} was. */
    public static String cleared(long seq) {
        return "[compactor: old tool output cleared; the whole item is seq " + seq + "]";
    }

    /** Stands for an image, audio or a file where only text can go. */
    public static String media(String kind) {
        return "[" + kind + " not shown]";
    }
}
