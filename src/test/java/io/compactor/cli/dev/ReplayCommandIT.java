package io.compactor.cli.dev;

import static io.compactor.cli.LogCommand.EXAMPLE;
import static io.compactor.cli.LogCommand.configFor;
import static io.compactor.cli.LogCommand.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.cli.LogCommand;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.testing.TestKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplayCommandIT {
    private static final int ITEMS = 1;
    private static final int COMPACTIONS = 5;

    @TempDir
    Path directory;

    @Test
    void exampleCompactsSeveralTimesOnAnEmbeddedBroker() {
        LogCommand result = run("replay", EXAMPLE);

        assertThat(result.exitCode()).as(result.err()).isZero();
        assertThat(Integer.parseInt(result.row("coding-session.jsonl")[COMPACTIONS]))
                .isGreaterThanOrEqualTo(3);
        assertThat(result.out()).contains("Context size").endsWith("contexts fit.\n");
        assertThat(result.err()).contains("100%");
    }

    @Test
    void clusterCanBeUsedTwiceAndEveryKindOfFailureIsReported() throws IOException {
        String cluster = TestKafka.bootstrapServers();
        Path tooLarge = Files.writeString(
                directory.resolve("large.json"),
                "[{\"role\": \"system\", \"content\": \"" + "Be brief. ".repeat(3_000) + "\"}]");
        Path refused = Files.writeString(directory.resolve("refused.jsonl"), "{\"items\": [], \"colour\": 1}");
        try (StandInModel model = new StandInModel();
                Admin admin = TestKafka.admin()) {
            Path config = configFor(model, directory);

            LogCommand first =
                    run("replay", EXAMPLE, "--bootstrap-servers", cluster, "--config", config, "--wait-for-summaries");

            assertThat(first.exitCode()).as(first.err()).isZero();
            assertThat(model.calls()).hasSize(Integer.parseInt(first.row("coding-session.jsonl")[COMPACTIONS]));

            model.script(call -> StandInReply.error(401, "invalid_api_key", "wrong key"));
            LogCommand second = run(
                    "replay",
                    EXAMPLE,
                    tooLarge,
                    refused,
                    "absent.json",
                    "--bootstrap-servers",
                    cluster,
                    "--config",
                    config,
                    "--context-window",
                    4_000);

            assertThat(second.exitCode()).isEqualTo(1);
            assertThat(second.row("coding-session.jsonl")[ITEMS]).isEqualTo(first.row("coding-session.jsonl")[ITEMS]);
            assertThat(second.out()).contains("1 of 29 contexts did not fit");
            assertThat(second.err())
                    .contains(
                            "absent.json: there is no such file",
                            "coding-session.jsonl: the summarizer failed",
                            "large.json: line 1: a context of",
                            "refused.jsonl: line 1: the event is refused: `colour`");
            await().atMost(TestKafka.PATIENCE)
                    .untilAsserted(() ->
                            assertThat(admin.listTopics().names().get()).noneMatch(name -> name.startsWith("replay-")));
        }
    }
}
