import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.core.JsonValue;
import com.openai.helpers.ChatCompletionAccumulator;
import com.openai.models.FunctionDefinition;
import com.openai.models.FunctionParameters;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.chat.completions.ChatCompletionMessage;
import com.openai.models.chat.completions.ChatCompletionStreamOptions;
import com.openai.models.chat.completions.ChatCompletionToolMessageParam;
import io.compactor.sdk.Compactor;
import io.compactor.sdk.OkHttpInterceptor;
import io.compactor.sdk.Wrapper;
import java.util.List;
import java.util.Map;

/** OpenAI's SDK, on Chat Completions. */
public final class OpenAiSdk {
    public record Arguments(int page) {}

    private OpenAiSdk() {}

    public static void main(String[] args) {
        Wrapper wrapper = Compactor.fromEnv().wrapper(Task.SESSION_ID);
        OpenAIClient client = OpenAIOkHttpClient.builder()
                .fromEnv()
                .addInterceptor(new OkHttpInterceptor(wrapper))
                .build();

        FunctionParameters parameters = FunctionParameters.builder()
                .putAdditionalProperty("type", JsonValue.from("object"))
                .putAdditionalProperty("properties", JsonValue.from(Map.of("page", Map.of("type", "integer"))))
                .build();
        ChatCompletionCreateParams.Builder history = ChatCompletionCreateParams.builder()
                .model(Task.MODEL)
                .streamOptions(
                        ChatCompletionStreamOptions.builder().includeUsage(true).build())
                .addFunctionTool(FunctionDefinition.builder()
                        .name("read_page")
                        .parameters(parameters)
                        .build())
                .addSystemMessage(Task.INSTRUCTIONS)
                .addUserMessage(Task.REQUEST);
        ChatCompletionMessage answer;
        do {
            ChatCompletionAccumulator chunks = ChatCompletionAccumulator.create();
            try (var stream = client.chat().completions().createStreaming(history.build())) {
                stream.stream().forEach(chunks::accumulate);
            }
            answer = chunks.chatCompletion().choices().get(0).message();
            history.addMessage(answer);
            for (var call : answer.toolCalls().orElse(List.of())) {
                int page =
                        call.asFunction().function().arguments(Arguments.class).page();
                history.addMessage(ChatCompletionToolMessageParam.builder()
                        .toolCallId(call.asFunction().id())
                        .content(Task.readPage(page))
                        .build());
            }
        } while (!answer.toolCalls().orElse(List.of()).isEmpty());
        System.out.println(answer.content().orElseThrow());
        client.close();
    }
}
