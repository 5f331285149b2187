package io.compactor.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AlertRulesIT {
    @TempDir
    Path directory;

    @Test
    void everyAlertFiresOnItsTroubleAndNoneOnAHealthyService() throws IOException {
        Files.copy(Monitoring.ALERTS, directory.resolve("alerts.yaml"));
        Path cases = directory.resolve("cases.yaml");
        try (InputStream resource = getClass().getResourceAsStream("alert-cases.yaml")) {
            Files.copy(resource, cases);
        }

        promtool("test", "rules", cases);

        assertThat(cases).content().contains(Monitoring.alerts().findValuesAsText("alert"));
    }

    @Test
    void chartShipsEveryRuleNarrowedToItsRelease() throws IOException {
        JsonNode rules = new Helm(directory)
                .render(Files.readString(Helm.PRODUCTION))
                .get("PrometheusRule", "compactor-alerts")
                .path("spec");

        promtool("check", "rules", Files.writeString(directory.resolve("rules.json"), rules.toString()));

        assertThat(rules.findValues("alert")).isEqualTo(Monitoring.alerts().findValues("alert"));
        assertThat(rules.findValuesAsText("expr")).allMatch(query -> query.contains("namespace=\"agents\""));
    }

    @Test
    void dashboardQueriesAreValidPromql() throws IOException {
        List<Map<String, String>> rules = new ArrayList<>();
        for (String query : Monitoring.dashboardQueries()) {
            rules.add(Map.of("record", "query" + rules.size(), "expr", query.replace("$__rate_interval", "1m")));
        }
        Path file = directory.resolve("panels.yaml");
        Helm.YAML.writeValue(file.toFile(), Map.of("groups", List.of(Map.of("name", "panels", "rules", rules))));

        assertThat(promtool("check", "rules", file)).contains(rules.size() + " rules found");
    }

    @Test
    void operationsPageTellsWhatToDoAboutEachAlert() throws IOException {
        assertThat(Path.of("docs", "operations.md"))
                .content()
                .contains(Monitoring.alerts().findValuesAsText("alert"));
    }

    private String promtool(Object... arguments) {
        List<Object> command = Stream.concat(Stream.of(Needs.program("promtool")), Stream.of(arguments))
                .toList();
        return Program.run(directory, Map.of(), command).success();
    }
}
