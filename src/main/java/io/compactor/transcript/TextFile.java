package io.compactor.transcript;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Arrays;

/** Undoes what editors and shells do to a text when they save it. */
public final class TextFile {
    private TextFile() {}

    /** The text as UTF-8 without a byte-order mark. UTF-16 is known by its mark, or by an ASCII first character. */
    public static byte[] toUtf8(byte[] saved) {
        if (saved.length < 2) {
            return saved;
        }
        int first = saved[0] & 0xFF;
        int second = saved[1] & 0xFF;
        if (first == 0xEF && second == 0xBB && saved.length > 2 && (saved[2] & 0xFF) == 0xBF) {
            return Arrays.copyOfRange(saved, 3, saved.length);
        }
        if ((first == 0xFF && second == 0xFE) || (first != 0 && second == 0)) {
            return recode(saved, first == 0xFF ? 2 : 0, UTF_16LE);
        }
        if ((first == 0xFE && second == 0xFF) || (first == 0 && second != 0)) {
            return recode(saved, first == 0xFE ? 2 : 0, UTF_16BE);
        }
        return saved;
    }

    private static byte[] recode(byte[] saved, int from, Charset charset) {
        return new String(saved, from, saved.length - from, charset).getBytes(UTF_8);
    }
}
