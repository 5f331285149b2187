package io.compactor.cli;

import static io.compactor.cli.LogCommand.run;
import static io.compactor.testing.DevProcess.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.DevProcess;
import io.compactor.testing.Program;
import io.compactor.testing.TestKafka;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OperatorCommandsIT {
    /** Clears the screen by a 7-bit and an 8-bit escape, rings, overwrites the line, and reverses the text. */
    private static final String CONTROLS = "a\u001b[2J\u009b2J\u0007\r" + (char) 0x202e + "z";

    private static final String SPELLED_OUT = "a\\u001b[2J\\u009b2J\\u0007\\u000d\\u202ez";
    private static final String ONLY_PRINTABLE = "[ -~\\n]*";

    private final DevProcess dev = DevProcess.shared();
    private final String url = "--url=" + dev.url;
    private final String token = "--token-file=" + dev.adminTokenFile;
    private final String brokers = "--bootstrap-servers=" + dev.brokers;

    @Test
    void sessionsAreListedByPrefixAndStatus() {
        dev.post("ls/a b", Map.of("items", List.of(message("user", "Hello"))));
        dev.post(
                "ls/full",
                Map.of(
                        "policy", Map.of("context_window", 4000),
                        "items", List.of(message("system", "Be brief. ".repeat(2000)))));

        assertThat(run("sessions", "ls/", url, token).row("ls/a b")).contains("1", "183,616", "0%", "ok");
        assertThat(json(run("sessions", "ls/", "--status=over_limit", "--json", url, token)))
                .extracting(session -> session.get("session_id").asText())
                .containsExactly("ls/full");
        assertThat(run("sessions", "nobody/", url, token)).isEqualTo(new LogCommand(0, "", "No sessions.\n"));
    }

    @Test
    void aContextIsShownWithItsControlCharactersSpelledOut() {
        dev.post("..", Map.of("items", List.of(message("user", "first\n" + CONTROLS))));

        LogCommand text = run("context", "..", url, token);
        LogCommand document = run("context", "..", "--json", url, token);

        assertThat(text.out())
                .contains("generation 0", "#1 user", "    first\n    " + SPELLED_OUT)
                .matches(ONLY_PRINTABLE);
        assertThat(document.out()).matches(ONLY_PRINTABLE);
        assertThat(json(document).get(0).at("/items/0/content").asText()).endsWith(CONTROLS);
    }

    @Test
    void aContextOfSeveralPagesIsShownWhole() {
        dev.post("pages", Map.of("items", Collections.nCopies(1200, message("user", "Hi"))));

        assertThat(run("context", "pages", url, token).out().lines().filter(line -> line.startsWith("#")))
                .hasSize(1200)
                .doesNotHaveDuplicates();
    }

    @Test
    void whatTheServiceRefusesIsOneLineAndExitsWith1(@TempDir Path directory) throws IOException {
        Path wrong = Files.writeString(directory.resolve("token"), "wrong");
        Path elsewhere = Files.writeString(directory.resolve("compactor.yaml"), "topics: {prefix: elsewhere.}");

        assertFails(run("context", "absent", url, token), "the session does not exist");
        assertFails(run("sessions", url, "--token-file", wrong), "COMPACTOR_TOKEN");
        assertFails(run("windows", brokers, "--config", elsewhere), "no topic elsewhere.compacted-windows");
    }

    @Test
    void windowsAreFollowedUntilASessionIsDeleted() {
        dev.post("follow/s", Map.of("publish", true, "items", List.of(message("user", "Hello"))));

        try (Program follower = Program.compactor(Map.of(), "windows", "follow/", "--follow", brokers)) {
            follower.awaitOutput("follow/s  generation 0  \\d+ of 183,616 tokens");
            dev.post("follow/s", Map.of("type", "delete"));
            follower.awaitOutput("follow/s  deleted");
        }

        assertThat(json(run("windows", "follow/", "--json", brokers)))
                .last()
                .hasToString("{\"session_id\":\"follow/s\",\"deleted\":true}");
        assertThat(run("windows", "follow/", "--since=0s", brokers).out()).isEmpty();
    }

    @Test
    void rejectionsSayWhyAndWhere() {
        Object event = Map.of("event_id", "e-1", "policy", Map.of(CONTROLS, 1));
        assertThat(dev.send("POST", "refused", "/events", event).statusCode()).isEqualTo(400);

        await().atMost(TestKafka.PATIENCE)
                .untilAsserted(() -> assertThat(run("rejections", "refused", "--since=10m", brokers)
                                .out())
                        .containsPattern("refused  \\w+: .*\\(event e-1, conversation-events, partition \\d")
                        .doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\\n]]"));
    }

    private static void assertFails(LogCommand result, String message) {
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err()).contains(message).hasLineCount(1);
    }

    private static List<JsonNode> json(LogCommand result) {
        assertThat(result.exitCode()).as(result.err()).isZero();
        return result.out()
                .lines()
                .<JsonNode>map(line -> Json.objectIn(line).orElseThrow())
                .toList();
    }
}
