import com.anthropic.client.AnthropicClient;
import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.core.JsonValue;
import com.anthropic.helpers.MessageAccumulator;
import com.anthropic.models.messages.ContentBlockParam;
import com.anthropic.models.messages.Message;
import com.anthropic.models.messages.MessageCreateParams;
import com.anthropic.models.messages.ThinkingConfigAdaptive;
import com.anthropic.models.messages.Tool;
import com.anthropic.models.messages.ToolResultBlockParam;
import com.anthropic.models.messages.ToolUseBlock;
import io.compactor.sdk.AnthropicInterceptor;
import io.compactor.sdk.Compactor;
import io.compactor.sdk.Wrapper;
import java.util.List;
import java.util.Map;

/** Anthropic's SDK, with thinking. */
public final class AnthropicSdk {
    public record Arguments(int page) {}

    private AnthropicSdk() {}

    public static void main(String[] args) {
        Wrapper wrapper = Compactor.fromEnv().wrapper(Task.SESSION_ID);
        AnthropicClient client = AnthropicOkHttpClient.builder()
                .fromEnv()
                .addInterceptor(new AnthropicInterceptor(wrapper))
                .build();

        Tool.InputSchema parameters = Tool.InputSchema.builder()
                .properties(Tool.InputSchema.Properties.builder()
                        .putAdditionalProperty("page", JsonValue.from(Map.of("type", "integer")))
                        .build())
                .build();
        MessageCreateParams.Builder history = MessageCreateParams.builder()
                .model(Task.MODEL)
                .maxTokens(1000)
                .thinking(ThinkingConfigAdaptive.builder().build())
                .system(Task.INSTRUCTIONS)
                .addTool(
                        Tool.builder().name("read_page").inputSchema(parameters).build())
                .addUserMessage(Task.REQUEST);
        while (true) {
            MessageAccumulator events = MessageAccumulator.create();
            try (var stream = client.messages().createStreaming(history.build())) {
                stream.stream().forEach(events::accumulate);
            }
            Message answer = events.message();
            answer.content().forEach(block -> block.text().ifPresent(text -> System.out.println(text.text())));
            List<ContentBlockParam> results = answer.content().stream()
                    .flatMap(block -> block.toolUse().stream())
                    .map(AnthropicSdk::resultOf)
                    .toList();
            if (results.isEmpty()) {
                break;
            }
            history.addMessage(answer).addUserMessageOfContentBlockParams(results);
        }
        client.close();
    }

    private static ContentBlockParam resultOf(ToolUseBlock call) {
        String page = Task.readPage(call._input().convert(Arguments.class).page());
        return ContentBlockParam.ofToolResult(ToolResultBlockParam.builder()
                .toolUseId(call.id())
                .content(page)
                .build());
    }
}
