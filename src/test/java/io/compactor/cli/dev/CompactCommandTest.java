package io.compactor.cli.dev;

import static io.compactor.cli.LogCommand.EXAMPLE;
import static io.compactor.cli.LogCommand.configFor;
import static io.compactor.cli.LogCommand.run;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.cli.LogCommand;
import io.compactor.testing.Needs;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.Pairing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompactCommandTest {
    @TempDir
    Path directory;

    @Test
    void printsAContextThatFitsAndStillHoldsTheFirstRequest() {
        JsonNode context = context(run("compact", EXAMPLE));

        assertThat(context.path("generation").asInt()).isGreaterThanOrEqualTo(3);
        assertThat(context.path("tokens").asInt()).isBetween(1, 3_500);
        assertThat(context.path("items").toString()).contains("Don't reorder the columns");
    }

    @Test
    void flagWinsOverThePolicyInTheLog() {
        JsonNode context = context(run("compact", EXAMPLE, "--context-window", 80_000));

        assertThat(context.path("limit").asInt()).isEqualTo(70_000);
        assertThat(context.path("generation").asInt()).isZero();
    }

    @Test
    void outputIsTheSameForAnotherNameEncodingAndLayout() throws IOException {
        String list = "[\r\n" + String.join(",\r\n\r\n", Files.readAllLines(EXAMPLE)) + "]";
        Path copy = Files.writeString(directory.resolve("copy.txt"), list, UTF_16);

        assertThat(run("compact", copy)).isEqualTo(run("compact", EXAMPLE));
    }

    @Test
    void eachSessionOfAFileIsPrintedUnlessOneIsChosen() throws IOException {
        Path file = write("""
                {"session_id": "a", "items": [{"role": "user", "content": "first"}]}
                {"session_id": "b", "items": [{"role": "user", "content": "second"}]}
                {"session_id": "c", "items": [{"role": "user", "content": "third"}]}
                {"session_id": "c", "type": "delete"}
                """);

        assertThat(run("compact", file).out()).contains("first", "second").doesNotContain("third");
        assertThat(run("compact", file, "--session", "b").out())
                .contains("second")
                .doesNotContain("first");
        assertThat(run("compact", file, "--session", "z").err()).contains("holds no session `z`");
    }

    @Test
    void unreadableFileAndRefusedEventAreNamedWithTheirLine() throws IOException {
        LogCommand broken = run("compact", write("{\"items\": []}\n{oops}\n"));
        LogCommand refused = run("compact", write("{\"items\": [], \"policy\": {}}\n\n{\"itmes\": []}\n"));

        assertThat(List.of(broken, refused)).map(LogCommand::exitCode).containsOnly(1);
        assertThat(broken.err())
                .contains("log.jsonl: line 2: the JSON is broken")
                .hasLineCount(1);
        assertThat(refused.err()).contains("log.jsonl: line 3: the event is refused: `itmes`");
    }

    @Test
    void contextThatCannotFitIsPrintedAndFails() throws IOException {
        Path file = write("[{\"role\": \"system\", \"content\": \"" + "Be brief. ".repeat(900) + "\"}]");

        LogCommand result = run("compact", file, "--context-window", 1_000);

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.out()).contains("over_limit");
        assertThat(result.err()).contains("does not fit the limit of 875");
    }

    @Test
    void configuredModelWritesTheSummariesAndAPassingFailureIsRetried() throws IOException {
        try (StandInModel model = new StandInModel()) {
            model.script(call -> call.number() == 1 ? StandInReply.error(503, "busy", "later") : StandInReply.good());

            JsonNode context = context(run("compact", EXAMPLE, "--config", configFor(model, directory)));

            assertThat(context.at("/checkpoint/source").asText()).isEqualTo("model");
            assertThat(context.at("/checkpoint/summary").asText())
                    .contains("Recap " + model.calls().size());
        }
    }

    @Test
    void badRequestThatIsNotUnderstoodGetsASmallerSpanBeforeItEndsTheCommand() throws IOException {
        String turn = """
                {"role": "user", "content": "Go on."}
                {"role": "assistant", "content": "%s"}
                """.formatted("and so on ".repeat(100));
        Path log = write(turn.repeat(60));
        StandInReply refusal = StandInReply.error(400, "bad", "输入过长");
        try (StandInModel model = new StandInModel()) {
            Path config = configFor(model, directory);
            model.script(call -> call.number() == 1 ? refusal : StandInReply.good());

            JsonNode context = context(run("compact", log, "--context-window", 16_000, "--config", config));

            assertThat(context.at("/checkpoint/source").asText()).isEqualTo("model");
            assertThat(model.calls().get(1).body().toString())
                    .hasSizeLessThan(model.calls().get(0).body().toString().length() * 3 / 4);

            model.script(call -> refusal);
            LogCommand refused = run("compact", log, "--context-window", 16_000, "--config", config);

            assertThat(refused.exitCode()).isEqualTo(1);
            assertThat(refused.err()).contains("the summarizer `default` failed (invalid_request)");
        }
    }

    @Test
    void modelThatKeepsFailingEndsTheCommand() throws IOException {
        List<StandInReply> faults = List.of(
                StandInReply.error(401, "invalid_api_key", "wrong key"),
                StandInReply.error(500, "server_error", "down"),
                StandInReply.text(" "),
                StandInReply.text("far too long ".repeat(2_000)));
        for (StandInReply fault : faults) {
            try (StandInModel model = new StandInModel()) {
                model.script(call -> fault);

                LogCommand result = run("compact", EXAMPLE, "--config", configFor(model, directory));

                assertThat(result.exitCode()).isEqualTo(1);
                assertThat(result.out()).isEmpty();
                assertThat(result.err())
                        .contains("the summarizer `default` failed")
                        .hasLineCount(1);
                assertThat(model.calls()).hasSizeBetween(1, 3);
            }
        }
    }

    @Test
    void everyRealLogGivesAContextThatFitsWithEveryCallPaired() throws IOException {
        for (Path log : Needs.corpus()) {
            JsonNode context = context(run("compact", log, "--context-window", 32_000));

            assertThat(context.path("tokens").asInt()).as("%s", log).isBetween(1, 28_000);
            Format format = Format.of(context.path("format").asText());
            Pairing pairing = new Pairing(format, Pairing.State.START);
            for (JsonNode item : context.path("items")) {
                Pairing.Step step = pairing.next(0, format.read(item).facts());
                assertThat(step.passed()).as("%s", log).isEmpty();
                assertThat(step.answers()).as("%s", log).allMatch(Optional::isPresent);
            }
        }
    }

    private Path write(String text) throws IOException {
        return Files.writeString(directory.resolve("log.jsonl"), text);
    }

    private static JsonNode context(LogCommand result) {
        assertThat(result.exitCode()).as(result.err()).isZero();
        return Json.tree(result.out().getBytes(UTF_8));
    }
}
