package io.compactor.provider;

import static io.compactor.testing.SummaryRequests.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.summary.SummarizerProfile;
import io.compactor.testing.StandInReply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SummarizersTest extends WithStandIn {
    @Test
    void defaultIsLocalUntilConfiguredAndAnUnknownNameIsAFailure() {
        Summarizers none = summarizers(Map.of());

        assertThat(none.summarize(request("")).join().source()).isEqualTo(Source.LOCAL);
        assertThat(none.summarize(request("summarizer: 'other'"))
                        .join()
                        .failure()
                        .type())
                .isEqualTo(Failure.Type.INVALID_REQUEST);
        assertThat(ask("", "summarizer: 'local'").source()).isEqualTo(Source.LOCAL);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            api: 'gemini'                               | api must be one of [chat,
            base_url: null                              | base_url is required
            base_url: 'localhost:8000'                  | base_url must be an http
            base_url: 'http://me:hunter2@127.0.0.1/v1'  | must not hold a password
            api_key_env: 'sk-hunter2'                   | not the key
            api_key_env: 'UNSET'                        | summarizers.default: api_key_env: the variable UNSET is missing
            api_key_file: 'no/such/file'                | api_key_file: no/such/file cannot be read
            prompt_file: 'no/such/file'                 | prompt_file: no/such/file cannot be read
            concurrency: 0                              | concurrency must be
            timeout: '0s'                               | timeout must be
            api: 'responses_compact', share_cache: true | share_cache is only for
            extra_body: {tools: []}                     | extra_body must not set `tools`
            headers: {Host: 'hunter2'}                  | headers: `Host`
            fallback: 'default'                         | circle: default -> default
            fallback: 'drop'                            | fallback `drop` is neither
            """)
    void aBadSettingIsRefusedByName(String fields, String message) {
        assertThatThrownBy(() -> summarizer(fields))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aLongerCircleAndABuiltInNameAreRefused() {
        assertThatThrownBy(() ->
                        Summarizers.profiles(Map.of("a", settings("fallback: 'b'"), "b", settings("fallback: 'a'"))))
                .hasMessageContaining("circle");
        assertThatThrownBy(() -> Summarizers.profiles(Map.of("local", settings(""))))
                .hasMessageContaining("built in");
    }

    @Test
    void aProfileNeedsNoKeyAndAllowsForFallbacksAndALongTemplate(@TempDir Path folder) throws IOException {
        Path template = Files.writeString(folder.resolve("long.md"), "word ".repeat(2_000));
        Map<String, SummarizerProfile> profiles = Summarizers.profiles(Map.of(
                "a",
                        settings("api_key_env: 'UNSET', share_cache: true, fallback: 'b', prompt_file: '" + template
                                + "'"),
                "b", settings("api: 'anthropic_compact', timeout: '30s'")));

        assertThat(profiles.get("a").timeout()).isEqualTo(Duration.ofSeconds(90));
        assertThat(profiles.get("a").contextWindow()).isBetween(125_000, 126_500);
        assertThat(profiles.get("a").input()).isEqualTo(SummarizerProfile.Input.WHOLE_CONTEXT);
        assertThat(profiles.get("b").input()).isEqualTo(SummarizerProfile.Input.CONTEXT_TO_CUT);
    }

    @Test
    void aFallbackAnswersAndBothCallsAreBilled() {
        model.script(call -> call.number() == 1 ? StandInReply.text("") : StandInReply.good());

        CompactionResult result = withSpare().summarize(request("")).join();

        assertThat(result.summary()).isEqualTo(lastCall().summary());
        assertThat(result.model()).isEqualTo("spare");
        assertThat(result.usage().outputTokens()).isEqualTo(2 * StandInReply.OUTPUT_TOKENS);
    }

    @Test
    void localCanBeTheFallback() {
        model.script(call -> StandInReply.raw(500, ""));

        CompactionResult result = ask("fallback: 'local'", "");

        assertThat(result.source()).isEqualTo(Source.LOCAL);
        assertThat(result.fallbackFor().type()).isEqualTo(Failure.Type.UNAVAILABLE);
    }

    @ParameterizedTest
    @CsvSource({"413, 200, OVERFLOW", "500, 401, UNAVAILABLE", "401, 500, UNAVAILABLE", "500, 413, OVERFLOW"})
    void theFailureThatIsReportedIsTheOneThatLeadsOn(int first, int second, Failure.Type type) {
        model.script(call -> StandInReply.raw(call.number() == 1 ? first : second, ""));

        assertThat(withSpare().summarize(request("")).join().failure().type()).isEqualTo(type);
    }

    @Test
    void whileASummarizerBacksOffItsFallbackIsAskedDirectly() {
        model.script(call -> call.number() == 1 ? rateLimit("600") : StandInReply.good());
        Summarizers summarizers = withSpare();

        summarizers.summarize(request("")).join();
        summarizers.summarize(request("")).join();

        assertThat(model.calls())
                .extracting(call -> call.body().path("model").asText())
                .containsExactly("stand-in", "spare", "spare");
    }

    @Test
    void callsBeyondTheConcurrencyWaitTheirTurn() {
        CompletableFuture<Void> released = model.hold();
        Summarizers summarizers = summarizer("concurrency: 3");
        List<CompletableFuture<CompactionResult>> calls = calls(summarizers, 10);

        model.awaitCalls(3);
        assertThat(meters.get("compactor.summarizer.in.flight")
                        .tag("summarizer", "default")
                        .gauge()
                        .value())
                .isLessThanOrEqualTo(3);
        assertThat(model.calls()).hasSize(3);
        released.complete(null);
        assertThat(calls).allSatisfy(call -> assertThat(call.join().summary()).isNotNull());
    }

    @Test
    void oneRateLimitHoldsBackEveryCallOfItsSummarizerAndNoOther() {
        model.script(call -> call.number() == 1 ? rateLimit("600") : StandInReply.good());
        Summarizers summarizers = summarizers(Map.of("default", settings(""), "other", settings("")));

        assertThat(summarizers.summarize(request("")).join().failure().retryAfterMs())
                .isEqualTo(600_000);
        List<CompletableFuture<CompactionResult>> held = calls(summarizers, 5);

        assertThat(summarizers.summarize(request("summarizer: 'other'")).join().summary())
                .isNotNull();
        assertThat(summarizers.capacity("default")).isZero();
        assertThat(held).noneMatch(CompletableFuture::isDone);
        assertThat(model.calls()).hasSize(2);
    }

    @Test
    void afterARateLimitCallsResumeGraduallyUpToTheConcurrency() {
        model.script(call -> call.number() == 1 ? rateLimit("0.05") : StandInReply.good());
        Summarizers summarizers = summarizer("concurrency: 8");

        summarizers.summarize(request("")).join();
        summarizers.summarize(request("")).join();
        assertThat(summarizers.capacity("default")).isEqualTo(5);

        calls(summarizers, 12).forEach(CompletableFuture::join);
        assertThat(summarizers.capacity("default")).isEqualTo(8);
    }

    private Summarizers withSpare() {
        return summarizers(Map.of("default", settings("fallback: 'spare'"), "spare", settings("model: 'spare'")));
    }

    private static StandInReply rateLimit(String seconds) {
        return StandInReply.error(429, "rate_limit_exceeded", "").withHeader("Retry-After", seconds);
    }

    private static List<CompletableFuture<CompactionResult>> calls(Summarizers summarizers, int count) {
        return Stream.generate(() -> summarizers.summarize(request("")))
                .limit(count)
                .toList();
    }
}
