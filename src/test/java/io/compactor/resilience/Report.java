package io.compactor.resilience;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The recovery times of faults that came one at a time, as Markdown. */
final class Report {
    private final Map<Fault, List<Wait>> faults = new EnumMap<>(Fault.class);

    void add(Fault fault, Wait recovery) {
        faults.computeIfAbsent(fault, kind -> new ArrayList<>()).add(recovery);
    }

    String times(List<Wait> writes, List<Wait> answers) {
        StringBuilder table = new StringBuilder("""
                Seconds, as median / worst:

                | Fault | Times | Slowest write | Slowest result | Whole again |
                |---|---|---|---|---|
                """);
        faults.forEach((fault, recoveries) -> table.append("| %s | %d | %s | %s | %s |\n"
                .formatted(
                        fault,
                        recoveries.size(),
                        spread(recoveries, recovery -> slowest(writes, recovery)),
                        spread(recoveries, recovery -> slowest(answers, recovery)),
                        spread(recoveries, Wait::seconds))));
        return table.toString();
    }

    private static double slowest(List<Wait> waits, Wait during) {
        return waits.stream()
                .filter(wait -> wait.end() >= during.start() && wait.end() <= during.end())
                .mapToDouble(Wait::seconds)
                .max()
                .orElse(0);
    }

    private static String spread(List<Wait> recoveries, ToDoubleFunction<Wait> measure) {
        double[] sorted = recoveries.stream().mapToDouble(measure).sorted().toArray();
        double median = (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
        return String.format(Locale.ROOT, "%.1f / %.1f", median, sorted[sorted.length - 1]);
    }
}
