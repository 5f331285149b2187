package io.compactor.transcript;

/** @deprecated Jackson tells a text's encoding by itself. */
@Deprecated
public final class TextFile {
    private TextFile() {}

    /** The text as UTF-8 without a byte-order mark. */
    public static byte[] toUtf8(byte[] saved) {
        return Json.utf8(saved);
    }
}
