package io.compactor.provider.dialect;

import static io.compactor.testing.SummaryRequests.object;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.provider.WithStandIn;
import io.compactor.records.Failure;
import io.compactor.testing.StandInReply;
import java.net.http.HttpHeaders;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorsTest extends WithStandIn {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            400 | INVALID_REQUEST | error: {type: 'invalid_request_error', code: null, param: null}
            400 | REFUSED         | error: {code: 'content_filter'}
            400 | QUOTA           | error: {type: 'invalid_request_error', message: 'Your credit balance is too low'}
            400 | REFUSED         | error: {code: 'cyber_policy'}
            429 | QUOTA           | error: {code: 'contract_spend_limit_reached'}
            401 | AUTH            | error: 'Unauthorized'
            402 | QUOTA           | error: {type: 'billing_error'}
            403 | REFUSED         | error: {code: 'cyber_policy'}
            403 | REFUSED         | error: {code: 403, message: 'Your input was flagged for violence'}
            403 | AUTH            | detail: 'Forbidden'
            404 | INVALID_REQUEST | error: {code: 404}
            408 | TIMEOUT         | ~~
            409 | UNAVAILABLE     | error: {type: 'conflict_error'}
            413 | OVERFLOW        | ~~
            422 | INVALID_REQUEST | detail: [{msg: 'Field required'}]
            429 | RATE_LIMITED    | error: {code: 'slow_down'}
            429 | QUOTA           | error: {type: 'insufficient_quota'}
            429 | QUOTA           | error: {code: 'project_spend_limit_exceeded'}
            429 | QUOTA           | error: {type: 'rate_limit_error', details: {error_code: 'enforced_spend_limit_reached'}}
            504 | TIMEOUT         | error: {type: 'timeout_error'}
            529 | UNAVAILABLE     | type: 'error', error: {type: 'overloaded_error'}
            """)
    void statusAndCodeDecideTheType(int status, Failure.Type type, String body) {
        assertThat(failure(StandInReply.raw(status, object(body).toString())).type())
                .isEqualTo(type);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            400 |     | Your input exceeds the context window of this model.
            400 | 200 | This model's maximum context length is 800 tokens. However, your messages resulted in 1000 tokens.
            400 | 200 | Input tokens exceed the configured limit of 800 tokens. Your messages resulted in 1000 tokens.
            400 | 200 | This model's maximum context length is 800 tokens. However, you requested 1000 tokens (900 in the messages, 100 in the completion).
            400 |     | This model's maximum context length is 800 tokens. However, you requested 100 output tokens and your prompt contains at least 701 input tokens
            400 | 200 | request (1000 tokens) exceeds the available context size (800 tokens), try increasing it
            400 | 200 | litellm.ContextWindowExceededError: prompt is too long: 1000 tokens > 800 maximum
            400 | 200 | input length and `max_tokens` exceed context limit: 700 + 300 > 800
            400 | 200 | This endpoint's maximum context length is 800 tokens. However, you requested about 1000 tokens
            400 | 200 | The input token count (1000) exceeds the maximum number of tokens allowed (800)
            400 | 200 | This model's maximum prompt length is 800 but the request contains 1000 tokens
            400 | 200 | The input (1000 tokens) is longer than the model's context length (800 tokens).
            400 | 200 | Your request exceeded model token limit: 800 (requested: 1000)
            400 |     | Input is too long for requested model
            400 |     | Please reduce the length of the messages
            429 | 200 | Request too large for gpt-5 in organization org-1 on tokens per min (TPM): Limit 800, Requested 1000.
            """)
    void anOverflowSaysByHowMuchIfTheServerDoes(int status, Long gap, String message) {
        Failure failure = failure(StandInReply.error(status, status == 429 ? "rate_limit_exceeded" : "bad", message));

        assertThat(failure.type()).isEqualTo(Failure.Type.OVERFLOW);
        assertThat(failure.excessTokens()).isEqualTo(gap);
    }

    @ParameterizedTest
    @CsvSource({"400, bad, true", "422, bad, true", "400, bio_policy, true", "400, unsupported_value,", "404, bad,"})
    void aBadRequestMayBeAboutItsInputUnlessItNamesASetting(int status, String code, Boolean mayBeInput) {
        assertThat(failure(StandInReply.error(status, code, "输入过长")).mayBeInput())
                .isEqualTo(mayBeInput);
    }

    @Test
    void llamaCppGivesItsFiguresAsFields() {
        String body = "error: {code: 400, type: 'exceed_context_size_error', n_prompt_tokens: 5000, n_ctx: 4096}";

        assertThat(failure(StandInReply.raw(400, object(body).toString())).excessTokens())
                .isEqualTo(904);
    }

    @Test
    void aPageThatIsNoJsonIsJudgedByItsStatus() {
        assertThat(failure(StandInReply.raw(502, "<html>Bad gateway</html>")).type())
                .isEqualTo(Failure.Type.UNAVAILABLE);
        assertThat(failure(StandInReply.raw(200, "<html>Sign in</html>")).message())
                .contains("base_url");
    }

    @Test
    void theServersOwnAdviceOverridesItsStatus() {
        assertThat(failure(StandInReply.raw(503, "").withHeader("x-should-retry", "false"))
                        .type()
                        .remedy())
                .isEqualTo(Failure.Remedy.WAIT_LONGEST);
        assertThat(failure(StandInReply.raw(400, "").withHeader("x-should-retry", "true"))
                        .type()
                        .remedy())
                .isEqualTo(Failure.Remedy.BACK_OFF);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            retry-after-ms | 250.5                           | 251
            retry-after    | 7                               | 7000
            retry-after    | 0.25                            | 250
            retry-after    | Thu, 01 Jan 2026 00:01:30 GMT   | 90000
            retry-after    | Thursday, 01-Jan-26 00:01:30 GMT| 90000
            retry-after    | Thu Jan  1 00:01:30 2026        | 90000
            retry-after    | Wed, 31 Dec 2025 00:00:00 GMT   | 0
            retry-after    | 99999999999999999999            | 3600000
            retry-after    | soon                            |
            message        | Please try again in 1.5s.       | 1500
            message        | Please try again in 20ms.       | 20
            message        | Please try again in 6m2s.       | 362000
            message        | Please retry after 9 seconds.   | 9000
            message        | Please try again in a while.    |
            """)
    void aHintIsReadInEveryForm(String where, String value, Long millis) {
        HttpHeaders headers = HttpHeaders.of(
                Map.of(where, List.of(value), "date", List.of("Thu, 01 Jan 2026 00:00:00 GMT")), (name, text) -> true);

        assertThat(RetryAfter.of(headers, where.equals("message") ? value : "").orElse(null))
                .isEqualTo(millis);
    }

    @Test
    void aMessageNamesCodeAndRequestAndRepeatsNeitherKeyNorTranscript() {
        model.script(call -> StandInReply.error(400, "unsupported_parameter", KEY + call.text())
                .withHeader("x-request-id", "req_0123456789"));
        assertThat(ask("api_key_env: 'KEY'", "").failure().message())
                .isEqualTo(
                        "the provider refused the request (HTTP 400, unsupported_parameter, request req_0123456789)");

        model.script(call -> StandInReply.error(401, KEY, "").withHeader("x-request-id", KEY));
        assertThat(ask("api_key_env: 'KEY'", "").failure().message())
                .isEqualTo("the provider refused the key (HTTP 401)");
    }

    private Failure failure(StandInReply reply) {
        model.script(call -> reply);
        return ask("", "").failure();
    }
}
