package io.compactor.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the README's own commands, with nothing changed but the ports. {@code mvn verify} is what runs this. */
class ReadmeIT {
    private static final Map<String, String> QUICK_START = Map.of("JAVA_OPTS", "-XX:TieredStopAtLevel=1");

    @TempDir
    private static Path directory;

    private static int port;
    private static int kafkaPort;
    private static StandInModel model;
    private static Program dev;

    @BeforeAll
    static void startDevWithTheReadmesConfiguration() throws IOException {
        Needs.program("bash");
        model = new StandInModel();
        port = Ports.free();
        kafkaPort = Ports.free();
        Path config = Files.writeString(
                directory.resolve("compactor.yaml"),
                block("yaml", "summarizers:").replace("http://127.0.0.1:8000/v1", model.url()));
        dev = shell("exec %s --port %d --kafka-port %d --data-dir '%s' --config '%s'"
                .formatted(block("sh", "./compactor dev").strip(), port, kafkaPort, directory.resolve("data"), config));
        dev.awaitOutput("(Ready): HTTP at");
    }

    @AfterAll
    static void stop() {
        if (dev != null) {
            dev.close();
            model.close();
        }
    }

    @Test
    void everyCommandHasATestHere() throws IOException {
        assertThat(blocks("sh"))
                .extracting(block -> block.substring(0, block.indexOf(' ')))
                .containsExactly("./compactor", "./compactor", "./compactor", "curl", "sed", "helm");
    }

    @Test
    void theFirstCommandShowsCompactions() throws IOException {
        List<String> commands = block("sh", "./compactor replay").lines().toList();
        assertThat(commands).hasSize(2).endsWith("mvn verify");
        assertThat(run(commands.get(0)))
                .containsPattern("coding-session.jsonl( +[\\d,]+){4} +[3-9] ")
                .contains("contexts fit.");
    }

    /** {@code AgentsIT} runs the real agent. */
    @Test
    void theOneLineWayInPointsAnAgentAtTheProxy() throws IOException {
        Path agent = Files.writeString(directory.resolve("claude"), "#!/bin/sh\necho \"$ANTHROPIC_BASE_URL\"\n");
        assertThat(agent.toFile().setExecutable(true)).isTrue();
        String setUp = "export PATH='%s':$PATH HOME='%1$s' XDG_STATE_HOME=\"$PWD/target/test-state\"; ";
        assertThat(run(setUp.formatted(directory) + block("sh", "./compactor run")))
                .contains("/proxy/anthropic-", "compactor inspect");
    }

    @Test
    void aTurnPostedWithCurlComesBackAsAContext() throws IOException {
        Needs.program("curl");
        assertThat(run(block("sh", "curl"))).contains("\"status\":\"ok\"", "Why does the build fail?");
    }

    @Test
    void kcatReadsAWindowBackAndTheConfiguredModelIsAsked() throws IOException {
        Needs.program("kcat");
        Needs.program("curl");
        assertThat(run(block("sh", "sed"))).contains("\"session_id\":\"tally-vat\"", "<compacted_history");
        assertThat(run("curl -sS 'http://127.0.0.1:8080/v1/sessions/tally-vat/context?wait=settled'"))
                .contains("\"source\":\"model\"");
    }

    @Test
    void theChartRenders() throws IOException {
        Needs.program("helm");
        assertThat(run(block("sh", "helm"))).contains("kind: StatefulSet", "kafka:9092");
    }

    private static String run(String commands) {
        try (Program program = shell(commands.replace("127.0.0.1:8080", "127.0.0.1:" + port)
                .replace("127.0.0.1:9092", "127.0.0.1:" + kafkaPort))) {
            return program.succeeded();
        }
    }

    private static Program shell(String commands) {
        return Program.start(QUICK_START, "bash", "-euo", "pipefail", "-c", commands);
    }

    private static String block(String language, String start) throws IOException {
        return blocks(language).stream()
                .filter(block -> block.startsWith(start))
                .findFirst()
                .orElseThrow();
    }

    private static List<String> blocks(String language) throws IOException {
        return Pattern.compile("```" + language + "\\R(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("README.md")))
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
