package io.compactor;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.testing.DevProcess;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Runs the programs in examples/ as their README says. */
class ExamplesIT {
    private final DevProcess dev = DevProcess.shared();

    @Test
    void theAgentOutgrowsItsWindowWithNoModel() {
        try (Program agent = agent("--session=agent/offline")) {
            assertThat(agent.succeeded())
                    .containsPattern("turn 13: .* generation [1-9]")
                    .contains("all 12 pages");
        }
        assertThat(dev.get("agent/offline", "").get("last_seq").asInt()).isEqualTo(26);
    }

    @Test
    void theAgentSendsItsContextToAnOpenAiCompatibleServer() {
        try (StandInModel model = new StandInModel();
                Program agent = agent("--session=agent/online", "--base-url=" + model.url(), "--model=m")) {
            agent.succeeded();

            assertThat(model.calls()).singleElement().satisfies(call -> {
                assertThat(call.headers().getFirst("Authorization")).isEqualTo("Bearer key");
                assertThat(call.bytes()).asString().contains("logbook", "read_page");
            });
        }
        assertThat(dev.get("agent/online", "/items").at("/data/1/item/role").asText())
                .isEqualTo("assistant");
    }

    @Test
    void aPlatformOnKafkaAloneIsCompactedAndAConsumerSeesItsSummaryAndItsDeletion() {
        try (Program consumer =
                        Program.java(Map.of(), "-cp", "target/lib/*", "examples/WindowConsumer.java", dev.brokers);
                Program platform = Program.java(
                        Map.of(), "-cp", "target/lib/*", "examples/KafkaPlatform.java", dev.brokers, "book")) {
            assertThat(platform.succeeded()).hasLineCount(12).containsPattern("turn 12: .* generation [1-9]");
            consumer.awaitOutput("\"book\" generation \\d+: .*chapter 1");

            dev.post("book", Map.of("type", "delete"));

            consumer.awaitOutput("\"book\" is deleted");
        }
    }

    private Program agent(String... flags) {
        return Program.start(
                Map.of("COMPACTOR_URL", dev.url, "COMPACTOR_TOKEN", DevProcess.ADMIN, "OPENAI_API_KEY", "key"),
                Stream.concat(Stream.of(Needs.program("python3"), "examples/agent.py"), Stream.of(flags))
                        .toArray());
    }
}
