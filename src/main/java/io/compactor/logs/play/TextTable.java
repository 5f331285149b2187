package io.compactor.logs.play;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A table for a terminal: names on the left, figures aligned to the right. */
public final class TextTable {
    private final List<List<String>> rows = new ArrayList<>();

    public TextTable(String... headings) {
        add(headings);
    }

    /** A whole number with its thousands marked, the same in every locale. */
    public static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }

    /** A name from a log or a file system, with nothing in it that a terminal would act on. */
    public static String printable(String name) {
        return name.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }

    public void add(String... cells) {
        rows.add(List.of(cells));
    }

    public String render() {
        int[] widths = new int[rows.get(0).size()];
        for (List<String> row : rows) {
            for (int i = 0; i < widths.length; i++) {
                widths[i] = Math.max(widths[i], row.get(i).length());
            }
        }
        StringBuilder text = new StringBuilder();
        for (List<String> row : rows) {
            text.append(printable(row.get(0)))
                    .append(" ".repeat(widths[0] - row.get(0).length()));
            for (int i = 1; i < widths.length; i++) {
                text.append(" ".repeat(2 + widths[i] - row.get(i).length())).append(row.get(i));
            }
            text.append('\n');
        }
        return text.toString();
    }
}
