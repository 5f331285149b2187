import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.SystemMessage;
import dev.langchain4j.service.TokenStream;
import io.compactor.sdk.Compactor;
import io.compactor.sdk.LangChain4jHttp;
import io.compactor.sdk.Wrapper;
import java.util.concurrent.CompletableFuture;

/** An AI service of LangChain4j, which runs the tool loop. */
public final class LangChain4jAgent {
    public interface Keeper {
        @SystemMessage(Task.INSTRUCTIONS)
        TokenStream ask(String request);
    }

    @Tool(name = "read_page", value = Task.DESCRIPTION)
    public String readPage(int page) {
        return Task.readPage(page);
    }

    public static void main(String[] args) {
        Wrapper wrapper = Compactor.fromEnv().wrapper(Task.SESSION_ID);
        StreamingChatModel model = OpenAiStreamingChatModel.builder()
                .httpClientBuilder(new LangChain4jHttp(wrapper))
                .baseUrl(System.getenv("OPENAI_BASE_URL"))
                .apiKey(System.getenv("OPENAI_API_KEY"))
                .modelName(Task.MODEL)
                .build();

        Keeper keeper = AiServices.builder(Keeper.class)
                .streamingChatModel(model)
                .tools(new LangChain4jAgent())
                .build();
        CompletableFuture<Object> done = new CompletableFuture<>();
        keeper.ask(Task.REQUEST)
                .onPartialResponse(System.out::print)
                .onCompleteResponse(done::complete)
                .onError(done::completeExceptionally)
                .start();
        done.join();
    }
}
