package io.compactor.cli.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.compactor.cli.run.ScriptedProvider.Step;
import io.compactor.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real agents, unchanged and started by {@code compactor run}, on one service. */
class AgentsIT {
    private static final String OPTIONS = "--context-window " + ScriptedProvider.WINDOW;
    private static final Pattern REPORT = Pattern.compile(
            "(\\d+) requests: about (\\d+) tokens sent with compaction including (\\d+) for summaries and (\\d+) without");

    @TempDir
    private static Path directory;

    private static ScriptedProvider provider;
    private static Runs runs;
    private static Program keeper;

    @BeforeAll
    static void startTheService() throws IOException {
        LongTask.needsTheAgents();
        provider = new ScriptedProvider();
        runs = new Runs(directory);
        keeper = runs.idle(OPTIONS, environment(directory));
        keeper.awaitOutput("/proxy/");
    }

    @AfterAll
    static void stop() throws IOException {
        if (keeper != null) {
            keeper.close();
            runs.close();
            provider.close();
        }
    }

    private static Map<String, String> environment(Path home) {
        Map<String, String> variables = LongTask.environment(home, provider);
        variables.put("ANTHROPIC_BASE_URL", provider.origin());
        variables.put("OPENAI_BASE_URL", provider.origin() + "/v1");
        return variables;
    }

    @ParameterizedTest
    @EnumSource
    void finishesThreeWindowsWithAResumeAndNeverCompactsByItself(RealAgent agent) throws IOException {
        LongTask task = new LongTask(agent, directory.resolve(agent.name()), provider.origin(), provider, step -> {});
        task.endWithRecall(agent);

        run(agent, task, "first");
        run(agent, task, "resumed");

        task.assertFinished();
        assertThat(LongTask.assertStablePrefix(task.stepsOf("first", "resumed")))
                .isBetween(4, 14);
        if (!agent.delegation("").isEmpty()) {
            assertThat(LongTask.assertStablePrefix(task.stepsOf("helper"))).isBetween(1, 4);
            assertThat(task.lastResultOf("helper")).contains("The beginning for helper");
        }
        assertThat(task.lastResultOf("resumed"))
                .contains("The beginning for first")
                .doesNotContain("for helper");
        List<Step> resumed = task.stepsOf("resumed");
        assertThat(resumed.get(0).request().items().toString()).contains("<compacted_history", "Recap ");
        assertThat(resumed.get(resumed.size() - 1).request().items().toString()).contains("TASK-first");
        agent.files(provider.origin())
                .forEach((file, text) -> assertThat(task.home.resolve(file)).hasContent(text));
        assertThat(runs.services()).hasSize(1);
        for (Path file : runs.files()) {
            assertThat(file.toFile().exists()
                            && Files.readString(file, ISO_8859_1).contains("dummy-"))
                    .as("a key in %s", file)
                    .isFalse();
        }
    }

    private static void run(RealAgent agent, LongTask task, String name) {
        int earlier = provider.steps.size();
        Program.Result result = Program.run(
                task.project,
                runs.environment(environment(task.home)),
                runs.command(OPTIONS, agent.command(name.equals("resumed"), "TASK-" + name)));

        assertThat(provider.faults).isEmpty();
        assertThat(result.success()).contains("Finished " + name + ".");
        Matcher report = REPORT.matcher(result.err().replace(",", ""));
        assertThat(report.find()).as(result.err()).isTrue();
        List<Step> steps = provider.steps.subList(earlier, provider.steps.size());
        long summaries = Long.parseLong(report.group(3));
        long with = Long.parseLong(report.group(2));
        assertThat(summaries).isPositive();
        assertThat(with - summaries)
                .isCloseTo(
                        steps.stream()
                                .mapToLong(step -> step.request().tokens())
                                .sum(),
                        withinPercentage(10));
        assertThat(Long.parseLong(report.group(4))).isGreaterThan(with);
    }
}
