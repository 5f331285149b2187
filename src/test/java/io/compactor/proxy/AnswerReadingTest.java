package io.compactor.proxy;

import static io.compactor.proxy.Calls.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.provider.dialect.Overflow;
import io.compactor.transcript.Usage;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the proxy learns from an answer, which arrives here one byte at a time. In the tables, a tilde ends an event. */
class AnswerReadingTest {
    /** Returns how many bytes were left when {@code reader} had seen enough, or -1 if it never had. */
    private static int feed(String answer, Predicate<byte[]> reader) {
        byte[] bytes = json(answer).replace("~", "\n\n").getBytes(UTF_8);
        for (int i = 0; i < bytes.length; i++) {
            if (reader.test(new byte[] {bytes[i]})) {
                return bytes.length - i - 1;
            }
        }
        return -1;
    }

    private static Opening opening(int status, String answer) {
        Opening opening = new Opening(status, answer.endsWith("~"));
        feed(answer, opening::add);
        return opening;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            7  | 2 | {'content':[{'input':{'usage':{'input_tokens':1}}}],'usage':{'input_tokens':7,'a':{'b':[1.5]},'output_tokens':2},'z':{'usage':{}}}
            7  | 2 | data: {'choices':[{}],'usage':null}~data: {'choices':[],'usage':{'prompt_tokens':7,'completion_tokens':2}}~data: [DONE]~
            7  | 2 | data: {'type':'response.created','response':{'usage':null}}~data: {'type':'response.completed','response':{'usage':{'input_tokens':7,'output_tokens':2}}}~
            57 | 9 | data: {'message':{'usage':{'input_tokens':7,'cache_read_input_tokens':50,'output_tokens':1}}}~data: {'usage':{'output_tokens':4}}~data: {'usage':{'input_tokens':0,'cache_read_input_tokens':null,'output_tokens':9}}~data: {'type':'message_stop'}~
            """)
    void usageIsKnownAtTheLastByteAndNotBefore(long input, long output, String answer) {
        UsageReader reader = UsageReader.of(answer.endsWith("~"));

        assertThat(feed(answer, reader::add)).isZero();
        Usage usage = Usage.measured(reader.usage().orElseThrow());
        assertThat(List.of(usage.inputTokens(), usage.outputTokens())).containsExactly(input, output);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            data: {'delta':{}}~data: {'usage':{}}~ | data: {'type':'message_stop'}~
            data: {'delta':'a'}~                   | data: {'type':'response.completed','response':{'usage':{}}}~data: [DONE]~: bye
            ``                                     | {'usage':{}}
            """)
    void onlyWhatComesBeforeTheCompletingEventMayPassAhead(String ahead, String closing) {
        UsageReader reader = UsageReader.of(!ahead.isEmpty());
        byte[] chunk = json(ahead + closing).replace("~", "\n\n").getBytes(UTF_8);

        assertThat(reader.add(chunk)).isTrue();
        assertThat(Math.max(0, chunk.length - reader.closingBytes()))
                .isEqualTo(ahead.replace("~", "\n\n").length());
    }

    @ParameterizedTest
    @ValueSource(strings = {"<html>", "{'usage':null}", "{'usage':{'input_tokens':", "data: {'usage':~data: [DONE]~"})
    void anAnswerWithoutUsageReportsNone(String answer) {
        UsageReader reader = UsageReader.of(answer.endsWith("~"));
        feed(answer, reader::add);

        assertThat(reader.usage()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                 |      | Your input exceeds the context window of this model.
            8000 | 9000 | This model’s maximum context length is 8000 tokens. However, your messages resulted in 9000 tokens.
            8000 | 9000 | Input tokens exceed the configured limit of 8000 tokens. Your messages resulted in 9000 tokens.
            8000 | 7000 | maximum context length is 8000 tokens. However, you requested 9000 tokens (7000 in the messages, 2000 in the completion).
            8000 |      | maximum context length is 8000 tokens. However, you requested 10 output tokens and your prompt contains at least 7991 input tokens
            8000 | 9000 | request (9000 tokens) exceeds the available context size (8000 tokens), try increasing it
            8000 | 9000 | litellm.ContextWindowExceededError: prompt is too long: 9000 tokens > 8000 maximum
            8000 | 7000 | input length and max_tokens exceed context limit: 7000 + 2000 > 8000
            8000 | 9000 | The input token count (9000) exceeds the maximum number of tokens allowed (8000)
            8000 | 9000 | maximum prompt length is 8000 but the request contains 9000 tokens
                 |      | Input is too long for requested model
                 |      | Please reduce the length of the messages
                 |      | The number of tokens to keep is greater than the context length
            8000 |      | Range of input length should be [1, 8000]
            8000 | 9000 | exceeded model token limit: 8000 (requested: 9000)
                 |      | context window exceeds limit
            8000 |      | too large for model with 8000 maximum context length
            8000 | 9000 | prompt token count of 9000 exceeds the limit of 8000
            8000 |      | The prompt exceeds the limit of 8000.
                 |      | prompt too long; exceeded max context length
            """)
    void everyWordingOfAnOverflowGivesItsFigures(Long limit, Long used, String message) {
        assertThat(opening(400, "{'error':{'message':'" + message + "'}}").overflow())
                .hasValue(new Overflow.Figures(limit, used));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            true  | 413 | {'type':'error','error':{'type':'request_too_large'}}
            true  | 400 | ``
            true  | 500 | prompt is too long
            true  | 200 | {'error':{'code':400,'message':'maximum context length'}}
            true  | 200 | data: {'type':'response.in_progress'}~data: {'type':'response.failed','response':{'error':{'code':'context_length_exceeded'}}}~
            true  | 200 | data: {'choices':[{'delta':{'role':'assistant','content':''}}]}~data: {'choices':[{'delta':{},'finish_reason':'model_context_window_exceeded'}]}~
            false | 200 | {'choices':[{'message':{'content':'Half'},'finish_reason':'model_context_window_exceeded'}]}
            false | 200 | {'message':'prompt is too long'}
            false | 200 | data: {'choices':[{'delta':{'content':'Hi'}}]}~data: {'error':{'code':'context_length_exceeded'}}~
            false | 413 | {'error':{'code':'rate_limit_exceeded','message':'Request too large for m: Limit 8000, Requested 9000'}}
            false | 200 | data: {'type':'error','message':'Request too large for m on tokens per min (TPM): Limit 8000, Requested 9000'}~
            false | 400 | {'error':{'message':'image exceeds the limit of 5242880 bytes'}}
            false | 400 | {'error':{'code':'string_above_max_length','param':'input[3].call_id'}}
            false | 502 | ``
            """)
    void onlyARefusalOfTheWholePromptIsAnOverflow(boolean overflow, int status, String answer) {
        assertThat(opening(status, answer).overflow().isPresent()).isEqualTo(overflow);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            false | {'type':'error','error':{'type':'request_too_large','message':'Request exceeds the maximum size'}}
            false | <h1>413 Request Entity Too Large</h1>
            false | {'error':{'message':'Input is too long: the body may have 4 MB'}}
            true  | {'error':{'type':'request_too_large','message':'Prompt is too long'}}
            true  | {'error':{'code':'context_length_exceeded'}}
            """)
    void a413ShowsTheWindowOnlyIfItSpeaksOfIt(boolean ofWindow, String answer) {
        assertThat(opening(413, answer).overflow().orElseThrow().ofWindow()).isEqualTo(ofWindow);
    }
}
