package io.compactor.summary.text;

import java.text.Normalizer;

/**
 * Text in the form that a search compares: one letter case, one normalization form (NFKC, which also evens out full and
 * half width), and one space for each run of white space.
 */
public final class SearchForm {
    /** Normalizing takes quadratic time in a run of marks, so only this many stay with their letter. */
    private static final int MOST_MARKS = 8;

    private SearchForm() {}

    public static String of(String text) {
        StringBuilder folded = new StringBuilder(text.length());
        int at = 0;
        while (at < text.length()) {
            at = foldNext(text, at, folded);
        }
        return folded.toString();
    }

    /** Where in {@code text} the character at {@code foldedIndex} of its folded form came from. */
    public static int origin(String text, int foldedIndex) {
        StringBuilder folded = new StringBuilder();
        int at = 0;
        while (at < text.length()) {
            int next = foldNext(text, at, folded);
            if (folded.length() > foldedIndex) {
                break;
            }
            at = next;
        }
        return at;
    }

    /** Folds one character with its marks, and returns where the next starts. */
    private static int foldNext(String text, int start, StringBuilder folded) {
        int first = text.codePointAt(start);
        int alone = start + Character.charCount(first);
        int end = alone;
        for (int marks = 0; marks < MOST_MARKS && end < text.length() && joins(text.codePointAt(end)); marks++) {
            end += Character.charCount(text.codePointAt(end));
        }
        if (end == alone && isNormal(first)) {
            append(first, folded);
        } else {
            Normalizer.normalize(text.substring(start, end), Normalizer.Form.NFKC)
                    .codePoints()
                    .forEach(c -> append(c, folded));
        }
        return end;
    }

    private static boolean isNormal(int c) {
        return c < 0xA0 || (c >= 0x4E00 && c < 0xA000) || (c >= 0xAC00 && c < 0xD7A4);
    }

    /** Marks, Hangul vowels and finals, and the half-width voicing marks. */
    private static boolean joins(int c) {
        return c >= 0x300
                && (Character.getType(c) == Character.NON_SPACING_MARK
                        || (c >= 0x1160 && c < 0x1200)
                        || c == 0xFF9E
                        || c == 0xFF9F);
    }

    private static void append(int c, StringBuilder folded) {
        if (Character.isWhitespace(c)) {
            if (folded.isEmpty() || folded.charAt(folded.length() - 1) != ' ') {
                folded.append(' ');
            }
            return;
        }
        int lower = Character.toLowerCase(Character.toUpperCase(c));
        if (lower == 'ß') {
            folded.append("ss");
        } else {
            folded.appendCodePoint(lower);
        }
    }
}
