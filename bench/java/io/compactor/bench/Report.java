package io.compactor.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** Prints each figure as it comes, as a median with its range, and all medians and ranges as one JSON object at the end. */
final class Report {
    private final PrintStream out;
    private final ObjectNode medians = Json.object();
    private final ObjectNode ranges = Json.object();

    Report(PrintStream out) {
        this.out = out;
        for (Target target : Target.values()) {
            medians.putNull(target.key());
        }
    }

    void heading(String text) {
        out.println();
        out.println(text);
    }

    void figure(String key, Samples samples) {
        print(key, samples, "");
    }

    void figure(Target target, Samples samples) {
        print(target.key(), samples, target.verdict(samples.median()));
    }

    void skipped(String key, String reason) {
        medians.withObjectProperty("skipped").put(key, reason);
        out.printf(Locale.ROOT, "  %-42s skipped: %s%n", key, reason);
    }

    void finish() {
        out.println();
        medians.set("ranges", ranges);
        out.println(medians);
    }

    private void print(String key, Samples samples, String verdict) {
        BigDecimal median = rounded(samples.median());
        medians.put(key, median);
        ranges.putArray(key).add(rounded(samples.quantile(0))).add(rounded(samples.quantile(1)));
        String spread = samples.values().size() == 1
                ? ""
                : rounded(samples.quantile(0)) + " to " + rounded(samples.quantile(1)) + ", n="
                        + samples.values().size();
        out.println(String.format(Locale.ROOT, "  %-42s %9s  %-28s %s", key, median, spread, verdict)
                .stripTrailing());
    }

    private static BigDecimal rounded(double value) {
        BigDecimal exact = BigDecimal.valueOf(value);
        int digits = Math.max(3, exact.precision() - exact.scale());
        return new BigDecimal(
                exact.round(new MathContext(digits)).stripTrailingZeros().toPlainString());
    }
}
