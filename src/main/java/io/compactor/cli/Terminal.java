package io.compactor.cli;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes users' text safe to print: what a terminal would act on is spelled out as a JSON escape. */
final class Terminal {
    private static final String CONTROLS = "\\p{Cc}\\p{Zl}\\p{Zp}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}";
    private static final Pattern IN_A_LINE = Pattern.compile("[" + CONTROLS + "]");
    private static final Pattern IN_A_BLOCK = Pattern.compile("[" + CONTROLS + "&&[^\\n\\t]]");

    private Terminal() {}

    static String line(String text) {
        return escaped(IN_A_LINE, text);
    }

    /** Keeps line ends and tabs, and indents every line, so that no text passes for a heading. */
    static String block(String text) {
        return escaped(IN_A_BLOCK, text.replace("\r\n", "\n")).indent(4);
    }

    /** The same JSON value on one line. Valid JSON has a raw tab or line end only between its tokens. */
    static String json(String json) {
        return line(json.replaceAll("[\\r\\n\\t]", " "));
    }

    private static String escaped(Pattern controls, String text) {
        return controls.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        "\\u%04x".formatted((int) found.group().charAt(0))));
    }
}
