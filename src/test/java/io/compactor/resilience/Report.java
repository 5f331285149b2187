package io.compactor.resilience;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** The counts and the recovery times of a run, as Markdown. */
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

    static String counts(List<Evidence> sessions) {
        long requests = count(sessions, Evidence::requests, row -> true);
        return String.join(
                "\n",
                "| Count | Of |",
                "|---|---|",
                row(
                        sessions.stream()
                                .mapToLong(session -> session.sent().acknowledged())
                                .sum(),
                        "events acknowledged"),
                row(count(sessions, Report::answers, row -> true), "of them over HTTP"),
                row(
                        count(
                                sessions,
                                Report::answers,
                                row -> row.get("duplicate").asBoolean()),
                        "of those answered as a duplicate"),
                row(requests, "attempts at a summary"),
                row(count(sessions, Evidence::results, row -> true) - requests, "repeated results"),
                row(count(sessions, Evidence::results, row -> row.has("failure")), "failed results"),
                row(count(sessions, Evidence::checkpoints, row -> row.hasNonNull("request_id")), "summaries applied"),
                row(count(sessions, Evidence::checkpoints, row -> !row.hasNonNull("request_id")), "emergency cuts"),
                row(count(sessions, Evidence::windows, row -> true), "windows"),
                row(count(sessions, Report::answers, row -> row.has("items")), "contexts over HTTP"));
    }

    private static List<JsonNode> answers(Evidence session) {
        return session.sent().answers();
    }

    private static long count(
            List<Evidence> sessions, Function<Evidence, List<JsonNode>> rows, Predicate<JsonNode> counts) {
        return sessions.stream().map(rows).flatMap(List::stream).filter(counts).count();
    }

    private static String row(long count, String what) {
        return String.format(Locale.ROOT, "| %,d | %s |", count, what);
    }
}
