package io.compactor.provider;

import static io.compactor.testing.SummaryRequests.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionRequest;
import io.compactor.records.Context;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Source;
import io.compactor.session.LocalSession;
import io.compactor.session.SessionSettings;
import io.compactor.testing.StandInReply;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real summarizers answer the real session machine. */
class WithTheMachineTest extends WithStandIn {
    private static final String PROSE = "the build runs each test and then we look at the report ".repeat(25);

    private Summarizers summarizers;
    private LocalSession session;
    private int turns;

    @ParameterizedTest
    @CsvSource({"chat, messages", "responses, input", "anthropic, messages"})
    void aCacheSharingRequestBeginsWithExactlyTheContextThatTheAgentLastGot(String api, String list) {
        boolean chat = api.equals("chat");
        String standing = (chat ? "" : "system: 'Be brief.', ") + "tools: [{name: 'run', rate: 1.10}]";
        open("model: null, share_cache: true, api: '" + api + "'", "format: '" + api + "', " + standing);

        for (int generation = 1; generation <= 3; generation++) {
            CompactionRequest request = talkUntilRequest();
            Context lastGot = session.context();
            answer(request);

            String items = lastGot.items().stream().map(RawJson::toString).collect(joining(","));
            assertThat(items).contains("{ \"content\" : \"Caf\\u00e9 ");
            assertThat(new String(lastCall().bytes(), UTF_8))
                    .startsWith("{\"model\":\"theirs\",")
                    .contains("\"tools\":" + lastGot.tools())
                    .contains("\"" + list + "\":[" + items + ",{\"role\":\"user\",")
                    .contains(chat ? "" : ":" + lastGot.system());
            assertThat(lastCall().body().path(list)).hasSize(lastGot.items().size() + 1);
            assertThat(session.context().checkpoint().summary())
                    .isEqualTo(lastCall().summary());
        }
    }

    @ParameterizedTest
    @CsvSource({"responses_compact, responses", "responses_trigger, responses", "anthropic_compact, anthropic"})
    void aProvidersItemBecomesTheCheckpointAndIsBuiltOnNextTime(String api, String format) {
        open("model: null, api: '" + api + "'", "format: '" + format + "'");

        answer(talkUntilRequest());
        assertThat(session.context().checkpoint().source()).isEqualTo(Source.PROVIDER);
        assertThat(session.context().items().toString()).contains("sealed1");

        answer(talkUntilRequest());
        assertThat(lastCall().text()).contains("sealed1");
        assertThat(session.context().items().toString()).contains("sealed2").doesNotContain("sealed1");
    }

    @Test
    void everyRoundOfManySmallItemsFitsTheSummarizersWindowWithItsOutputCap() {
        open("context_window: 4000", "format: 'chat'");
        ObjectNode burst = Json.object();
        for (int n = 0; n < 600; n++) {
            burst.withArray("items")
                    .add(object("role: 'user', content: 'Next.'"))
                    .add(
                            object(
                                    "role: 'assistant', tool_calls: [{id: 'c', type: 'function', function: {name: 'sh', arguments: '{}'}}]"))
                    .add(object("role: 'tool', tool_call_id: 'c', content: 'ok'"));
        }
        session.submit(Json.bytes(burst), 0);
        answerAll();

        assertThat(session.state().status()).isEqualTo(Context.Status.OK);
        assertThat(model.calls())
                .hasSizeGreaterThan(3)
                .allSatisfy(call -> assertThat(Tokens.of(call.text())
                                + call.body().path("max_tokens").asInt())
                        .isLessThanOrEqualTo(4_000));
    }

    @Test
    void anOverflowShrinksTheSpanUntilTheServerTakesIt() {
        model.script(call -> Tokens.of(call.text()) <= 2_500
                ? StandInReply.good()
                : StandInReply.error(
                        400, "bad", "prompt is too long: " + Tokens.of(call.text()) + " tokens > 2500 maximum"));
        open("", "format: 'chat'");

        answer(talkUntilRequest());
        assertThat(session.state().generation()).isZero();
        answerAll();

        assertThat(session.state().checkpoint().source()).isEqualTo(Source.MODEL);
        assertThat(session.state().status()).isEqualTo(Context.Status.OK);
    }

    private void open(String settings, String event) {
        Map<String, SummarizerSettings> configured = Map.of("default", settings(settings));
        summarizers = summarizers(configured);
        session = new LocalSession(
                "s", new SessionSettings(Policy.DEFAULT, Limits.DEFAULT, Summarizers.profiles(configured)));
        session.submit(Json.bytes(object("model: 'theirs', policy: {context_window: 11000}, " + event)), 0);
    }

    /** The items have spacing, key order and escapes that parsing and writing them again would change. */
    private CompactionRequest talkUntilRequest() {
        while (turns < 500) {
            String event = """
                    {"items": [{"role": "user", "content": "Step %d."}, { "content" : "Caf\\u00e9 %s", "role": "assistant" }]}
                    """.formatted(++turns, PROSE);
            session.submit(event.getBytes(UTF_8), 0);
            Optional<CompactionRequest> request = session.takeRequest();
            if (request.isPresent()) {
                return request.get();
            }
        }
        throw new AssertionError("no compaction was requested");
    }

    private void answerAll() {
        for (var request = session.takeRequest(); request.isPresent(); request = session.takeRequest()) {
            answer(request.get());
        }
    }

    private void answer(CompactionRequest request) {
        session.answer(summarizers.summarize(request).join(), 0);
    }
}
