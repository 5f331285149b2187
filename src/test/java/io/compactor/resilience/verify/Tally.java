package io.compactor.resilience.verify;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;

/** What one part of a run did and found. Parts add up. */
public record Tally(Map<String, Long> counts, List<String> findings) {
    public Tally() {
        this(new LinkedHashMap<>(), new ArrayList<>());
    }

    public void add(String what, long count) {
        counts.merge(what, count, Long::sum);
    }

    public void add(Tally part) {
        part.counts.forEach(this::add);
        findings.addAll(part.findings);
    }

    public void add(Evidence session) {
        List<JsonNode> answers = session.sent().answers();
        add("events acknowledged", session.sent().acknowledged());
        add("events over HTTP", answers.size());
        add(
                "events answered as a duplicate",
                answers,
                row -> row.get("duplicate").asBoolean());
        add("attempts at a summary", session.requests().size());
        add("repeated results", session.results().size() - session.requests().size());
        add("summaries applied", session.checkpoints(), row -> row.hasNonNull("request_id"));
        add("emergency cuts", session.checkpoints(), row -> !row.hasNonNull("request_id"));
        add("windows", session.windows().size());
        add("contexts over HTTP", answers, row -> row.has("items"));
        found(Verifier.findings(session));
    }

    public void add(Evidence.Fork fork) {
        add("forks", 1);
        found(Verifier.findings(fork));
    }

    public void add(Evidence.History history) {
        String way = history.sent().conversation().id().split("-", -1)[0];
        add("calls through " + way, history.forwarded().size());
        add(
                "calls that were compacted",
                history.forwarded(),
                call -> call.items().size() < call.length());
        found(Verifier.findings(history));
    }

    private <T> void add(String what, List<T> rows, Predicate<T> counted) {
        add(what, rows.stream().filter(counted).count());
    }

    private void found(List<Verifier.Finding> more) {
        more.stream().limit(10).forEach(finding -> findings.add(finding.toString()));
    }

    public String markdown() {
        StringBuilder table = new StringBuilder("| Count | Of |\n|---|---|\n");
        counts.forEach((what, count) -> table.append(String.format(Locale.ROOT, "| %,d | %s |\n", count, what)));
        return table + "| " + findings.size() + " | findings |\n";
    }
}
