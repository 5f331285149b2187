package io.compactor.logs.play;

import static io.compactor.logs.play.TextTable.number;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;

/** The table and the chart that end a replay. */
public final class ReplayReport {
    private static final int CHART_WIDTH = 64;
    private static final int CHART_HEIGHT = 8;
    private static final String EIGHTHS = " ▁▂▃▄▅▆▇█";

    private ReplayReport() {}

    public static String of(List<Trace> traces) {
        Trace busiest = traces.stream()
                .max(Comparator.comparingInt(Trace::compactions).thenComparingLong(Trace::tokensIn))
                .orElseThrow();
        return table(traces) + chart(busiest) + "\n" + verdict(traces);
    }

    private static String table(List<Trace> traces) {
        TextTable table = new TextTable(
                "Log", "Items", "Tokens in", "Peak context", "Limit", "Compactions", "Waited", "Per turn");
        for (Trace trace : traces) {
            addRow(table, trace.name(), List.of(trace), number(trace.peak()), number(trace.limit()));
        }
        if (traces.size() > 1) {
            addRow(table, "Total", traces, "", "");
        }
        return table.render();
    }

    private static void addRow(TextTable table, String name, List<Trace> traces, String peak, String limit) {
        Duration waited = traces.stream().map(Trace::waited).reduce(Duration.ZERO, Duration::plus);
        long turns = Math.max(1, sum(traces, trace -> trace.sizes().size()));
        table.add(
                name,
                number(sum(traces, Trace::items)),
                number(sum(traces, Trace::tokensIn)),
                peak,
                limit,
                number(sum(traces, Trace::compactions)),
                String.format(Locale.ROOT, "%,.1f s", waited.toMillis() / 1000.0),
                number(waited.toMillis() / turns) + " ms");
    }

    /** Each column shows the largest context of the turns that it stands for, so that no peak is lost. */
    private static String chart(Trace trace) {
        List<Long> sizes = trace.sizes();
        if (sizes.isEmpty()) {
            return "";
        }
        long top = Math.max(trace.limit(), trace.peak());
        int width = sizes.size() >= CHART_WIDTH ? CHART_WIDTH : sizes.size() * (CHART_WIDTH / sizes.size());
        int margin = number(top).length();
        StringBuilder chart = new StringBuilder(
                "\nContext size in tokens, turn by turn: " + TextTable.printable(trace.name()) + "\n");
        for (int row = CHART_HEIGHT - 1; row >= 0; row--) {
            String label = row == CHART_HEIGHT - 1 ? number(top) : "";
            StringBuilder line = new StringBuilder(" ".repeat(margin - label.length()) + label + " │");
            for (int column = 0; column < width; column++) {
                int from = column * sizes.size() / width;
                int to = Math.max(from + 1, (column + 1) * sizes.size() / width);
                long size = sizes.subList(from, to).stream().reduce(0L, Math::max);
                long eighths = Math.round(8.0 * CHART_HEIGHT * size / top) - 8L * row;
                line.append(EIGHTHS.charAt((int) Math.max(0, Math.min(8, eighths))));
            }
            chart.append(line.toString().stripTrailing()).append('\n');
        }
        return chart + " ".repeat(margin - 1) + "0 └" + "─".repeat(width) + "\n";
    }

    private static String verdict(List<Trace> traces) {
        long contexts = sum(traces, trace -> trace.sizes().size());
        long over = sum(traces, Trace::overLimit);
        if (over > 0) {
            return number(over) + " of " + number(contexts) + " contexts did not fit.\n";
        }
        if (traces.stream().anyMatch(trace -> !trace.errors().isEmpty())) {
            return "Not every log played without an error.\n";
        }
        boolean compacted = sum(traces, Trace::compactions) > 0;
        return "All " + number(contexts) + " contexts fit."
                + (compacted ? "\n" : " Nothing needed compacting; try a smaller --context-window.\n");
    }

    private static long sum(List<Trace> traces, ToLongFunction<Trace> figure) {
        return traces.stream().mapToLong(figure).sum();
    }
}
