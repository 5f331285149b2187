package io.compactor.summary.search;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/**
 * Finds a question's terms in UTF-8, which may be JSON that is not parsed. Most bytes cost one look-up of the last three:
 * only a word that holds the root of a term, or is not ASCII, is decoded and analyzed. For one thread.
 */
final class TermScanner {
    /** The classes of bytes, which take five bits. Letters have 1 to 26, and digits share three. */
    private static final int GAP = 0;

    private static final int FIRST_DIGIT = 27;
    private static final int BACKSLASH = 30;
    private static final int NOT_ASCII = 31;
    private static final int BITS = 5;
    private static final int THREE_CLASSES = (1 << (3 * BITS)) - 1;
    private static final byte[] CLASSES = classes();

    /** Strings that nearly every item's JSON has. One that is missing here only makes a search for it slower. */
    private static final Set<String> STRUCTURE =
            Set.of(("role user assistant system developer tool content type text id"
                            + " name function arguments input output message status completed summary reasoning thinking signature"
                            + " tool_calls tool_call_id tool_use tool_use_id tool_result is_error call_id input_text output_text"
                            + " function_call function_call_output custom_tool_call custom_tool_call_output encrypted_content")
                    .split(" "));

    private static final int LONGEST_FIELD = 24;

    private final Question question;
    private final boolean[] worthReading = new boolean[THREE_CLASSES + 1];
    private final char[] word = new char[Words.LONGEST];

    /** Hears of each word that holds a term. Offsets are in bytes. */
    interface Listener {
        void found(Question.Held held, int start, int end);
    }

    TermScanner(Question question) {
        this.question = question;
        List<String> roots =
                question.terms().stream().flatMap(term -> term.roots().stream()).toList();
        for (int a = 0; a <= NOT_ASCII; a++) {
            mark(a, BACKSLASH, CLASSES['u']);
            for (int b = 0; b <= NOT_ASCII; b++) {
                mark(a, b, NOT_ASCII);
            }
            for (String root : roots) {
                if (root.chars().allMatch(c -> c < 0x80)) {
                    int last = CLASSES[root.charAt(root.length() - 1)];
                    switch (root.length()) {
                        case 1 -> mark(a, last, GAP);
                        case 2 -> mark(a, CLASSES[root.charAt(0)], last);
                        default -> mark(CLASSES[root.charAt(0)], CLASSES[root.charAt(1)], last);
                    }
                    if (root.length() == 1) {
                        mark(a, last, BACKSLASH);
                    }
                }
            }
        }
    }

    private void mark(int first, int second, int third) {
        worthReading[(first << BITS | second) << BITS | third] = true;
    }

    /** In {@code json}, the usual names of fields, roles and types are no text. */
    void scan(byte[] text, boolean json, Listener listener) {
        int read = 0;
        for (int at = nextWorthReading(text, 0); at < text.length; at = nextWorthReading(text, read)) {
            int start = at;
            if (start > read && text[start - 1] == '\\' && escaped(text, start - 1) >= 0) {
                start -= start - 1 > read && text[start - 2] == '\\' ? 2 : 1;
            }
            while (start > read && at - start < Words.LONGEST / 2 && isAsciiLetter(text[start - 1])) {
                start--;
            }
            read = start;
            while (read <= at) {
                read = readWord(text, read, json, listener);
            }
        }
    }

    private int nextWorthReading(byte[] text, int from) {
        boolean[] worth = worthReading;
        int last = 0;
        for (int at = from; at < text.length; at++) {
            last = last << BITS | CLASSES[text[at] & 0xFF];
            if (worth[last & THREE_CLASSES]) {
                return at;
            }
        }
        return text.length;
    }

    /** Reads one word, or one character that is no letter, and returns where the next starts. */
    private int readWord(byte[] text, int start, boolean json, Listener listener) {
        int length = 0;
        int at = start;
        while (at < text.length && length < word.length) {
            int first = text[at];
            int c = first;
            int size = 1;
            if (first == '\\') {
                // Arguments are JSON inside JSON, so their escapes have two backslashes.
                int slash = at + 1 < text.length && text[at + 1] == '\\' ? at + 1 : at;
                c = escaped(text, slash);
                size = c < 0 ? 1 : slash - at + 6;
            } else if ((first & 0xE0) == 0xC0 && at + 1 < text.length) {
                c = (first & 0x1F) << 6 | (text[at + 1] & 0x3F);
                size = 2;
            } else if ((first & 0xF0) == 0xE0 && at + 2 < text.length) {
                c = (first & 0x0F) << 12 | (text[at + 1] & 0x3F) << 6 | (text[at + 2] & 0x3F);
                size = 3;
            }
            if (c < 0x80 ? !isAsciiLetter((byte) c) : !Words.isLetter((char) c)) {
                if (length == 0) {
                    return at + size;
                }
                break;
            }
            word[length++] = (char) c;
            at += size;
        }
        Question.Held held = held(text, start, length, json);
        if ((held.whole() | held.fragments()) != 0 && !(json && isStructure(text, start, at))) {
            listener.found(held, start, at);
        }
        return at;
    }

    /** After one backslash of JSON, an {@code n} is a line break. After two, or in text, it may also be a letter. */
    private Question.Held held(byte[] text, int start, int length, boolean json) {
        if (start == 0 || text[start - 1] != '\\' || "ntr".indexOf(word[0]) < 0) {
            return question.in(new String(word, 0, length));
        }
        Question.Held without = question.in(new String(word, 1, length - 1));
        if (json && (start < 2 || text[start - 2] != '\\')) {
            return without;
        }
        Question.Held with = question.in(new String(word, 0, length));
        long whole = with.whole() | without.whole();
        return new Question.Held(whole, with.fragments() & ~whole);
    }

    /** The character of a Unicode escape whose backslash is at {@code at}, or -1. */
    private static int escaped(byte[] text, int at) {
        if (at + 5 >= text.length || text[at + 1] != 'u') {
            return -1;
        }
        int c = 0;
        for (int i = at + 2; i < at + 6 && c >= 0; i++) {
            c = HexFormat.isHexDigit(text[i]) ? c << 4 | HexFormat.fromHexDigit(text[i]) : -1;
        }
        return c;
    }

    private static boolean isStructure(byte[] json, int start, int end) {
        int open = start - 1;
        int close = end;
        while (open > 0 && start - open < LONGEST_FIELD && (isAsciiLetter(json[open]) || json[open] == '_')) {
            open--;
        }
        while (close < json.length
                && close - end < LONGEST_FIELD
                && (isAsciiLetter(json[close]) || json[close] == '_')) {
            close++;
        }
        return open > 0
                && close < json.length
                && json[open] == '"'
                && json[close] == '"'
                && STRUCTURE.contains(new String(json, open + 1, close - open - 1, US_ASCII));
    }

    private static boolean isAsciiLetter(byte b) {
        int of = CLASSES[b & 0xFF];
        return of != GAP && of < BACKSLASH;
    }

    private static byte[] classes() {
        byte[] classes = new byte[256];
        Arrays.fill(classes, 0x80, 256, (byte) NOT_ASCII);
        for (int i = 0; i < 26; i++) {
            classes['a' + i] = classes['A' + i] = (byte) (1 + i);
        }
        for (int i = 0; i < 10; i++) {
            classes['0' + i] = (byte) (FIRST_DIGIT + i % 3);
        }
        classes['\\'] = BACKSLASH;
        return classes;
    }
}
