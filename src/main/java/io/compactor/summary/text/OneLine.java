package io.compactor.summary.text;

import io.compactor.transcript.Clip;

/** Puts transcript text on one short line, so that it cannot pass for the structure around it. */
public final class OneLine {
    private OneLine() {}

    /** The start and end of {@code text}, in about {@code chars}, with one space for each run of blanks or controls. */
    public static String of(String text, int chars) {
        StringBuilder line = new StringBuilder();
        String read = ends(text, 8 * chars);
        for (int at = 0; at < read.length(); at += Character.charCount(read.codePointAt(at))) {
            int c = read.codePointAt(at);
            if (!isBlank(c)) {
                line.appendCodePoint(c);
            } else if (!line.isEmpty() && line.charAt(line.length() - 1) != ' ') {
                line.append(' ');
            }
        }
        return ends(line.toString().strip(), chars);
    }

    public static String ends(String text, int chars) {
        return Clip.chars(text, chars, " … ");
    }

    public static boolean isBlank(int c) {
        if (c < 0x7F) {
            return c <= ' ';
        }
        return Character.isSpaceChar(c) || Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE;
    }
}
