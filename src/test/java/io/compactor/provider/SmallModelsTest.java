package io.compactor.provider;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.Failure;
import io.compactor.testing.StandInReply;
import io.compactor.testing.StandInReply.Ending;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What SmolLM2 and llama.cpp were seen to do, played by the stand-in. */
class SmallModelsTest extends WithStandIn {
    private static final String LOOP = "The user has corrected the login table, and its tests pass. ".repeat(200);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            chat      | {"choices":[{"delta":{"content":"%s"}}]}
            responses | {"type":"response.output_text.delta","delta":"%s"}
            anthropic | {"type":"content_block_delta","delta":{"type":"text_delta","text":"%s"}}
            """)
    void aStreamThatLoopsIsHungUpOn(String api, String event) {
        model.script(call -> StandInReply.raw(200, "data: " + event.formatted(LOOP.substring(0, 60)) + "\n\n"));
        assertThat(ask("api: '" + api + "', stream: true", "").failure().type()).isEqualTo(Failure.Type.UNAVAILABLE);

        model.script(call -> StandInReply.raw(
                        200, ("data: " + event.formatted(LOOP.substring(0, 60)) + "\n\n").repeat(400))
                .neverEnding());

        assertThat(ask("api: '" + api + "', stream: true", "").failure().message())
                .contains("repeated itself");
    }

    @ParameterizedTest
    @ValueSource(strings = {"chat", "responses", "anthropic"})
    void aLoopEarnsNoLargerCapButALongThoughtDoes(String api) {
        String thought =
                IntStream.range(0, 600).mapToObj(i -> "Step " + i + " holds.").collect(Collectors.joining(" "));

        model.script(call -> StandInReply.text(LOOP, Ending.TRUNCATED));
        assertThat(ask("api: '" + api + "'", "").failure().type()).isEqualTo(Failure.Type.TOO_LONG);
        model.script(call -> StandInReply.text(thought, Ending.TRUNCATED));
        assertThat(ask("api: '" + api + "'", "").failure().type()).isEqualTo(Failure.Type.TRUNCATED);
    }

    @Test
    void aResponseThatUsedItsWholeCapWasCutOffWhateverItsStatus() {
        model.script(call -> StandInReply.raw(200, """
                {"status": "completed", "output": [{"type": "message", "content": [{"text": "Half a"}]}],
                 "usage": {"input_tokens": 37, "output_tokens": 1000}}"""));

        assertThat(ask("api: 'responses', reasoning_tokens: 0", "").failure().type())
                .isEqualTo(Failure.Type.TRUNCATED);
        assertThat(ask("api: 'responses'", "").summary()).isEqualTo("Half a");
    }

    @Test
    void aRecitalOfTheInstructionIsNoSummaryButAQuoteOfTheHistoryIs() {
        String said = "The spare key to the server room hangs behind the barometer in the hall.";
        String span = "seqs: [1], items: [{role: 'user', content: '" + said + "'}]";

        model.script(call -> StandInReply.text(
                "Sure. " + call.body().at("/messages/0/content").asText()));
        assertThat(ask("", span).failure().message()).contains("recited");
        model.script(call -> StandInReply.text("## Goal\n" + said));
        assertThat(ask("", span).summary()).endsWith(said);
    }
}
