package io.compactor.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The alert rules and the dashboard, as the chart ships them. */
final class Monitoring {
    static final Path ALERTS = Helm.CHART.resolve("files/alerts.yaml");

    private Monitoring() {}

    static JsonNode alerts() throws IOException {
        return Helm.YAML.readTree(ALERTS.toFile());
    }

    static List<String> dashboardQueries() throws IOException {
        return Helm.YAML
                .readTree(Helm.CHART.resolve("files/dashboard.json").toFile())
                .findValuesAsText("expr");
    }

    static List<String> allQueries() throws IOException {
        List<String> queries = new ArrayList<>(dashboardQueries());
        queries.addAll(alerts().findValuesAsText("expr"));
        return queries;
    }
}
