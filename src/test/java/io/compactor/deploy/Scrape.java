package io.compactor.deploy;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The lines of {@code /metrics}, against which PromQL is checked. Every selector must have matchers in braces. */
record Scrape(List<String> lines) {
    private static final Pattern SELECTOR = Pattern.compile("(\\w+)\\{([^}]*)}");
    private static final Pattern MATCHER = Pattern.compile("(\\w+)=~?\"([^\"]*)\"");
    private static final Pattern GROUPING = Pattern.compile("by \\(([^)]*)\\)");
    private static final Set<String> ADDED_BY_PROMETHEUS = Set.of("up", "job", "namespace", "instance");

    /** The metrics, labels and label values that the query names and no series has. */
    List<String> missingFor(String query) {
        List<String> missing = new ArrayList<>();
        List<MatchResult> selectors = SELECTOR.matcher(query).results().toList();
        if (selectors.isEmpty()) {
            missing.add("a selector in " + query);
        }
        for (MatchResult selector : selectors) {
            String metric = selector.group(1);
            List<String> series = lines.stream()
                    .filter(line -> line.startsWith(metric + "{") || line.startsWith(metric + " "))
                    .toList();
            if (series.isEmpty() && !ADDED_BY_PROMETHEUS.contains(metric)) {
                missing.add(metric);
            }
            for (String label : labels(query, selector.group(2))) {
                if (series.stream().noneMatch(line -> line.contains("{" + label) || line.contains("," + label))) {
                    missing.add(metric + " with " + label);
                }
            }
        }
        return missing;
    }

    /** How each label must start. Statuses appear only once they have been answered, so any will do. */
    private static List<String> labels(String query, String matchers) {
        List<String> labels = new ArrayList<>();
        GROUPING.matcher(query)
                .results()
                .flatMap(grouping -> Pattern.compile(", ").splitAsStream(grouping.group(1)))
                .filter(name -> !ADDED_BY_PROMETHEUS.contains(name))
                .forEach(name -> labels.add(name + "="));
        MATCHER.matcher(matchers)
                .results()
                .filter(matcher -> !ADDED_BY_PROMETHEUS.contains(matcher.group(1)))
                .forEach(matcher -> Pattern.compile("\\|")
                        .splitAsStream(matcher.group(2))
                        .map(value -> matcher.group(1).equals("status") ? "" : '"' + value + '"')
                        .forEach(value -> labels.add(matcher.group(1) + "=" + value)));
        return labels;
    }
}
