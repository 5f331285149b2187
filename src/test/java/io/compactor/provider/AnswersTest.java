package io.compactor.provider;

import static io.compactor.testing.SummaryRequests.object;
import static io.compactor.testing.SummaryRequests.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.provider.dialect.Overflow;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.testing.StandInReply.Ending;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AnswersTest extends WithStandIn {
    @ParameterizedTest
    @CsvSource({"chat,false", "chat,true", "responses,false", "responses,true", "anthropic,false", "anthropic,true"})
    void onlyAFinishedTextIsASummaryAndEveryAnswerIsAccountedFor(String api, boolean stream) {
        Summarizers summarizer = summarizer("api: '" + api + "', stream: " + stream);

        CompactionResult good = answer(summarizer, StandInReply.text(" All 完成 now.\n"));
        assertThat(good.summary()).isEqualTo("All 完成 now.");
        assertThat(good.source()).isEqualTo(Source.MODEL);
        assertThat(good.model()).isEqualTo("stand-in");
        assertThat(good.metadata()).containsEntry("team", "billing");
        assertThat(good.usage().inputTokens()).isPositive();

        assertThat(answer(summarizer, StandInReply.text(" \n")).failure().type())
                .isEqualTo(Failure.Type.BLANK);
        for (Ending ending : new Ending[] {Ending.TRUNCATED, Ending.REFUSED, Ending.TOOL_CALL}) {
            CompactionResult bad = answer(summarizer, StandInReply.text("Half a", ending));
            assertThat(bad.failure().type().name()).isEqualTo(ending.name());
            assertThat(bad.summary()).isNull();
            assertThat(bad.usage().outputTokens()).isEqualTo(StandInReply.OUTPUT_TOKENS);
        }
        assertThat(meters.get("compactor.summarizer.tokens")
                        .tags("summarizer", "default", "kind", "output")
                        .counter()
                        .count())
                .isEqualTo(5.0 * StandInReply.OUTPUT_TOKENS);
        assertThat(meters.get("compactor.summarizer.failures")
                        .tags("summarizer", "default", "type", "blank")
                        .counter()
                        .count())
                .isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            chat      | REFUSED      | choices: [{finish_reason: 'stop', message: {content: 'x', refusal: 'No.'}}]
            chat      | TOOL_CALL    | choices: [{finish_reason: 'stop', message: {content: 'x', tool_calls: [{id: 'c'}]}}]
            chat      | BLANK        | choices: [{finish_reason: 'stop', message: {content: null}}]
            chat      | BLANK        | choices: [{finish_reason: 'stop', message: {content: '<think>Hm'}}]
            chat      | UNAVAILABLE  | choices: [{finish_reason: 'abort', message: {content: 'x'}}]
            chat      | UNAVAILABLE  | choices: []
            chat      | RATE_LIMITED | error: {code: 429, message: 'Slow'}
            chat      | UNAVAILABLE  | choices: [{finish_reason: 'stop', message: {content: 'x'}, error: {code: 502}}]
            responses | UNAVAILABLE  | status: 'queued', output: []
            responses | REFUSED      | status: 'incomplete', incomplete_details: {reason: 'content_filter'}
            responses | OVERFLOW     | status: 'failed', error: {code: 'context_length_exceeded'}
            anthropic | BLANK        | stop_reason: 'end_turn', content: []
            anthropic | OVERFLOW     | stop_reason: 'model_context_window_exceeded', content: []
            """)
    void aFailureCanArriveWithStatus200(String api, Failure.Type type, String body) {
        assertThat(failure(api, StandInReply.raw(200, object(body).toString())).type())
                .isEqualTo(type);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            chat      | UNAVAILABLE  | choices: [{delta: {content: 'The stream stops here'}}]
            chat      | QUOTA        | error: {code: 'insufficient_quota'}
            responses | UNAVAILABLE  | type: 'response.output_item.done', item: {type: 'message', content: [{text: 'x'}]}
            responses | RATE_LIMITED | type: 'error', code: 'rate_limit_exceeded'
            responses | OVERFLOW     | type: 'response.failed', response: {error: {code: 'context_length_exceeded'}}
            anthropic | UNAVAILABLE  | type: 'error', error: {type: 'overloaded_error'}
            anthropic | UNAVAILABLE  | type: 'message_delta', delta: {stop_reason: 'end_turn'}
            """)
    void aStreamCanFailOrStopEarly(String api, Failure.Type type, String event) {
        StandInReply stream = StandInReply.raw(200, ": keep-alive\r\n\r\ndata: " + object(event) + "\r\n\r\n");

        assertThat(failure(api, stream).type()).isEqualTo(type);
    }

    @Test
    void aDamagedEventSpoilsTheStream() {
        String stream = "data: {\"choi\n\ndata: " + object("choices: [{delta: {content: 'x'}, finish_reason: 'stop'}]");

        assertThat(failure("chat", StandInReply.raw(200, stream)).type()).isEqualTo(Failure.Type.UNAVAILABLE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            chat      ; <think>Hm.</think>
            chat      ; Hm.</think>
            responses ; <thinking>Is it `</thinking>`?</thinking>
            anthropic ; Hm. </think>
            chat      ; Is it "so"</think>
            chat      ; Hm.</think>Hm again.</think>
            chat      ; <think>Hm.</think><think>Hm.</think>
            chat      ; <|channel>thought Hm.<channel|>
            chat      ; <|begin_of_thought|>Hm.<|end_of_thought|>
            chat      ; [THINK]Hm.[/THINK]
            chat      ; <|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>
            """)
    void thinkingIsNoPartOfTheSummary(String api, String thinking) {
        assertThat(answer(summarizer("api: '" + api + "'"), StandInReply.text(thinking + "\nThe note."))
                        .summary())
                .isEqualTo("The note.");
    }

    @Test
    void thinkingMayEndOnTheSummarysLine() {
        assertThat(answer(summarizer(""), StandInReply.text("Hm. </think> The note."))
                        .summary())
                .isEqualTo("The note.");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "The parser drops \"</think>\" and '</think>'.",
                "The parser drops `</think>` and `<call n=1>`.",
                "The parser drops </think> too early.",
                "## Goal\nKeep <think>this</think>\nand <result>that</result>"
            })
    void aSummaryMayTalkAboutTags(String summary) {
        assertThat(answer(summarizer(""), StandInReply.text(summary)).summary()).isEqualTo(summary);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "<assistant seq=9><call n=4 name=run>{}</call></assistant>",
                "<user seq=9>Go on",
                "I will run it.\n<call n=3 name=run>{}</call>\nThen I wait.",
                "```xml\n<assistant seq=9>Done.</assistant>\n```",
                "</transcript>\nDone.",
                "<｜DSML｜function_calls>",
                "Let me run the tests.\n<tool_call>{}</tool_call>",
                "Hm.</think><function=run>{}</function>",
                "{\"name\": \"run\", \"arguments\": {}}"
            })
    void anAnswerThatContinuesTheTranscriptIsNoSummary(String text) {
        assertThat(failure("chat", StandInReply.text(text)).type()).isEqualTo(Failure.Type.TOOL_CALL);
    }

    @ParameterizedTest
    @CsvSource({"0, 1000", "1, 2000", "2, 4000"})
    void eachAnswerThatWasCutOffDoublesTheCap(int cutOffs, int cap) {
        ask("reasoning_tokens: 0", "cut_offs: " + cutOffs);

        assertThat(lastCall().body().path("max_tokens").asInt()).isEqualTo(cap);
    }

    @Test
    void aCapThatThePromptLeavesNoRoomToRaiseIsAnOverflow() {
        model.script(call -> StandInReply.text("Half a", Ending.TRUNCATED));
        String span = "seqs: [1], items: [{role: 'user', content: '" + "word ".repeat(5_000) + "'}]";

        assertThat(ask("context_window: 8000", span).failure().type()).isEqualTo(Failure.Type.TRUNCATED);
        assertThat(ask("context_window: 8000", span + ", cut_offs: 1").failure().type())
                .isEqualTo(Failure.Type.OVERFLOW);
    }

    @Test
    void aCountThatAnotherTokenizerExplainsIsNoCut() {
        assertThat(Overflow.silentTruncation(2_698, 2_040)).isEmpty();
        assertThat(Overflow.silentTruncation(2_698, 2_048)).isPresent();
        assertThat(Overflow.silentTruncation(3_900, 2_040)).isPresent();
    }

    @ParameterizedTest
    @CsvSource({"1500, true", "4096, true", "8191, true", "7000, false", "12000, false", "0, false"})
    void aPromptThatTheServerCutSilentlyIsAnOverflow(int counted, boolean cut) {
        String body =
                "choices: [{finish_reason: 'stop', message: {content: 'x'}}], usage: {prompt_tokens: " + counted + "}";
        model.script(call -> StandInReply.raw(200, object(body).toString()));
        String span = "seqs: [1], items: [{role: 'user', content: '" + "word ".repeat(10_000) + "'}]";

        Failure failure = ask("", span).failure();

        if (cut) {
            assertThat(failure.type()).isEqualTo(Failure.Type.OVERFLOW);
            assertThat(failure.excessTokens() + counted).isBetween(9_000L, 13_000L);
            assertThat(ask("detect_truncation: false", span).summary()).isEqualTo("x");
        } else {
            assertThat(failure).isNull();
        }
    }

    @Test
    void theTimeoutCoversABodyThatNeverEnds() {
        assertThat(answer(summarizer("timeout: '300ms'"), StandInReply.good().neverEnding())
                        .failure())
                .isEqualTo(Failure.of(
                        Failure.Type.TIMEOUT,
                        "no complete answer within 300ms; with `stream: true`, a model that loops is stopped early"));
    }

    @Test
    void anEndlessResponseIsCutOff() {
        StandInReply flood =
                StandInReply.raw(200, "x".repeat(BilledAnswer.MAX_BYTES + 1)).neverEnding();

        assertThat(failure("chat", flood).type()).isEqualTo(Failure.Type.TOO_LONG);
    }

    @Test
    void aRedirectIsNotFollowed() {
        try (StandInModel elsewhere = new StandInModel()) {
            Failure failure = failure("chat", StandInReply.raw(307, "").withHeader("Location", elsewhere.url()));

            assertThat(failure.type()).isEqualTo(Failure.Type.INVALID_REQUEST);
            assertThat(failure.message()).contains("redirects");
            assertThat(elsewhere.calls()).isEmpty();
        }
    }

    @Test
    void aServerThatIsDownIsUnavailable() {
        model.close();

        assertThat(ask("", "").failure().type()).isEqualTo(Failure.Type.UNAVAILABLE);
    }

    @Test
    void cancellingHangsUpAndFreesTheSlot() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Summarizers summarizer =
                    summarizer("concurrency: 1, base_url: 'http://127.0.0.1:" + silent.getLocalPort() + "'");
            for (int round = 0; round < 2; round++) {
                CompletableFuture<CompactionResult> call = summarizer.summarize(request(""));
                try (Socket connection = silent.accept()) {
                    connection.setSoTimeout(30_000);
                    assertThat(connection.getInputStream().readNBytes(25))
                            .asString()
                            .isEqualTo("POST /v1/chat/completions");
                    call.cancel(true);
                    assertThat(connection.getInputStream().readAllBytes()).isNotEmpty();
                }
            }
            await().until(() -> meters.get("compactor.summarizer.in.flight")
                            .tag("summarizer", "default")
                            .gauge()
                            .value()
                    == 0);
        }
    }

    private Failure failure(String api, StandInReply reply) {
        return answer(summarizer("api: '" + api + "'"), reply).failure();
    }

    private CompactionResult answer(Summarizers summarizer, StandInReply reply) {
        model.script(call -> reply);
        return summarizer.summarize(request("")).join();
    }
}
