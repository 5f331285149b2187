package io.compactor.http;

import static io.compactor.testing.DevProcess.message;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.Browser;
import io.compactor.testing.DevProcess;
import io.compactor.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The inspector on the packaged service, with a real broker and the local summarizer. */
class InspectorIT {
    private final Browser browser = Browser.shared();
    private final DevProcess dev = DevProcess.shared();

    @AfterEach
    void nothingBroke() {
        browser.open("about:blank");
        assertThat(browser.problems).isEmpty();
    }

    @Test
    void aSessionIsFollowedLiveThroughACompactionAPinAndItsDeletion() {
        dev.post("live", Map.of("policy", Inspected.SMALL, "items", Inspected.turns(6)));
        browser.open(dev.url + "/#session=live");
        browser.awaitText("h1", "needs a token");
        browser.type(DevProcess.ADMIN);
        browser.press("Enter");
        browser.awaitText(".legend", "trigger 2,625emergency 3,325limit 3,500");
        dev.post("live", Map.of("items", List.of(message("user", "One more thing"))));
        browser.awaitText(".passage", "One more thing");

        browser.click("button", "Compact now");
        browser.click("dialog button", "Compact");
        browser.awaitText(".passage h3", "Checkpoint");
        JsonNode checkpoint = dev.get("live", "/checkpoints").at("/data/0");
        browser.awaitText(
                ".total",
                String.format(
                        Locale.ROOT,
                        "%,d of 3,500",
                        checkpoint.get("tokens_after").asInt()));
        browser.click("svg .mark", "");
        browser.awaitText(".summary", checkpoint.get("summary").asText());
        browser.awaitText(".references", "test_1.py");
        browser.eventually(() -> assertThat(browser.texts(".originals .passage"))
                .hasSize(checkpoint.get("hidden_through").asInt()));

        browser.click(".originals [data-seq='2'] .pin", "Pin");
        browser.awaitText(".originals [data-seq='2']", "pinned");
        assertThat(dev.get("live", "/context").get("seqs")).anyMatch(seq -> seq.asInt() == 2);

        browser.click("button", "Delete");
        browser.awaitText("dialog", "cannot be undone");
        browser.press("Escape");
        browser.eventually(() -> assertThat(browser.texts("dialog")).isEmpty());
        assertThat(dev.send("GET", "live", "", null).statusCode()).isEqualTo(200);
        browser.click("button", "Delete");
        browser.click("dialog button", "Delete");
        browser.awaitText("h1", "Sessions");
        assertThat(dev.send("GET", "live", "", null).statusCode()).isEqualTo(404);
    }

    @Test
    void replayOpensTheBrowserAndServesItsLogsUntilItIsStopped(@TempDir Path directory) throws IOException {
        Path opener = Files.writeString(directory.resolve("browser"), "#!/bin/sh\necho \"$1\" >\"$0.url\"\n");
        assertThat(opener.toFile().setExecutable(true)).isTrue();
        try (Program replay = Program.compactor(
                Map.of("BROWSER", opener.toString()),
                "replay",
                "examples/coding-session.jsonl",
                "--open",
                "--bootstrap-servers=" + dev.brokers)) {
            String url = replay.awaitOutput("The inspector is at (\\S+) ");
            assertThat(directory.resolve("browser.url")).hasContent(url);

            browser.open(url);
            browser.awaitText(".facts", "60 items");
            browser.click("button", "Delete");
            browser.click("dialog button", "Delete");
            browser.awaitText(".welcome", "No sessions yet");

            assertThat(replay.terminate().exitCode()).isEqualTo(143);
            assertThat(replay.output()).doesNotContain("Exception");
            browser.awaitText(".alert", "cannot be reached");
        }
    }
}
