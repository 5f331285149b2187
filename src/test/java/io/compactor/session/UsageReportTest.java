package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.Limits;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UsageReportTest {
    private static final String SEARCH =
            "{'role': 'assistant', 'content': [{'type': 'server_tool_use', 'id': 's', 'name': 'code', 'input': {}},"
                    + " {'type': 'code_execution_tool_result', 'tool_use_id': 's', 'content': {}}]}";

    @Test
    void usageCountsWhenItsEventChangesTheSystemPrompt() {
        Talk talk = new Talk("");
        talk.send("{'system': 'It is 9:00.'}", talk.user(20));

        Receipt receipt = talk.send(
                "{'system': 'It is 9:01.', 'usage': {'prompt_tokens': 4000, 'completion_tokens': 30}}",
                talk.assistant(20));

        assertThat(receipt.usageIgnored()).isNull();
        assertThat(talk.context().generation()).isEqualTo(1);
        assertThat(talk.context().tokens()).isEqualTo(4030);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'inputTokens': 4000, 'outputTokens': 30, 'cachedInputTokens': 3000}",
                "{'inputTokens': 1000, 'cacheReadInputTokens': 3000, 'outputTokens': 30, 'totalTokens': 4030}",
                "{'inputTokens': {'total': 4000}, 'outputTokens': {'total': 30}}",
                "{'input_tokens': 4000, 'cache_read_input_tokens': 3000, 'output_tokens': 30, 'total_tokens': 4030}",
                "{'input_tokens': 4000, 'input_token_details': {'cache_read': 3000}, 'output_tokens': 30}",
                "{'promptTokenCount': 4000, 'candidatesTokenCount': 20, 'thoughtsTokenCount': 10}",
                "{'input': 500, 'cacheRead': 3000, 'cacheWrite': 500, 'output': 30}",
                "{'input': 500, 'cache': {'read': 3000, 'write': 500}, 'output': 30}",
                "{'request_tokens': 4000, 'response_tokens': 30}",
                "{'prompt_eval_count': 4000, 'eval_count': 30}"
            })
    void usageCountsInAFrameworksSpelling(String usage) {
        Talk talk = new Talk("");

        talk.send("{'usage': " + usage + "}", talk.user(20), talk.assistant(20));

        assertThat(talk.context().tokens()).isEqualTo(4030);
    }

    @Test
    void aSumOverAHostedLoopIsNotTheContextsSize() {
        Talk claude = new Talk("anthropic", "", Limits.DEFAULT);
        Talk openAi = new Talk("responses", "", Limits.DEFAULT);
        String usage = "{'usage': {'input_tokens': 9000, 'output_tokens': 30}}";

        assertThat(claude.send(usage, claude.user(2000), Talk.json(SEARCH))
                        .usageIgnored()
                        .code())
                .isEqualTo("summed");
        assertThat(openAi.send(usage, openAi.user(2000), Talk.json("{'type': 'web_search_call', 'id': 'w'}"))
                        .usageIgnored()
                        .code())
                .isEqualTo("summed");
        assertThat(claude.context().tokens()).isLessThan(3000);
    }

    @Test
    void oneHostedPassAndACounterAtZeroStillCount() {
        Talk talk = new Talk("anthropic", "", Limits.DEFAULT);

        assertThat(talk.send("{'usage': {'input_tokens': 2900}}", talk.user(2000), Talk.json(SEARCH))
                        .usageIgnored())
                .isNull();
        assertThat(talk.send(
                                "{'usage': {'input_tokens': 6000, 'server_tool_use': {'web_search_requests': 0}}}",
                                talk.user(5),
                                talk.assistant(5))
                        .usageIgnored())
                .isNull();
        assertThat(talk.context().tokens()).isBetween(6000L, 6050L);
    }

    @Test
    void anIgnoredReportSaysWhy() {
        Talk talk = new Talk("");
        talk.turns(3);

        assertThat(Stream.of(
                                "'usage': {'spent': 5}",
                                "'usage': {'prompt_tokens': 5}",
                                "'generation': 7, 'usage': {'prompt_tokens': 1200}")
                        .map(fields -> talk.send("{" + fields + "}", talk.assistant(5))
                                .usageIgnored()
                                .code()))
                .containsExactly("no_input_tokens", "too_small", "other_generation");
    }
}
