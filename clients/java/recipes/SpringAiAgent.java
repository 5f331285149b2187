import io.compactor.sdk.Compactor;
import io.compactor.sdk.OkHttpInterceptor;
import io.compactor.sdk.Wrapper;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.tool.annotation.Tool;

/** Spring AI's chat client, which runs the tool loop. */
public final class SpringAiAgent {
    @Tool(name = "read_page", description = Task.DESCRIPTION)
    public String readPage(int page) {
        return Task.readPage(page);
    }

    public static void main(String[] args) {
        Wrapper wrapper = Compactor.fromEnv().wrapper(Task.SESSION_ID);
        ChatModel model = OpenAiChatModel.builder()
                .httpClientBuilderCustomizer(http -> http.interceptor(new OkHttpInterceptor(wrapper)))
                .options(OpenAiChatOptions.builder()
                        .model(Task.MODEL)
                        .streamUsage(true)
                        .build())
                .build();

        ChatClient.create(model)
                .prompt()
                .system(Task.INSTRUCTIONS)
                .user(Task.REQUEST)
                .tools(new SpringAiAgent())
                .stream()
                .content()
                .doOnNext(System.out::print)
                .blockLast();
        // The idle threads of Spring AI's HTTP client would keep the JVM for another minute.
        System.exit(0);
    }
}
