package io.compactor.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.errors.AnthropicServiceException;
import com.anthropic.models.messages.MessageCreateParams;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.OpenAIServiceException;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.sun.net.httpserver.HttpServer;
import dev.langchain4j.http.client.HttpClient;
import dev.langchain4j.http.client.HttpMethod;
import dev.langchain4j.http.client.HttpRequest;
import dev.langchain4j.http.client.SuccessfulHttpResponse;
import dev.langchain4j.http.client.sse.ServerSentEvent;
import dev.langchain4j.http.client.sse.ServerSentEventListener;
import dev.langchain4j.http.client.sse.ServerSentEventParser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import okhttp3.Call;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is particular to Java, against a server that always gives one answer. */
class CompactorTest {
    private final AtomicInteger calls = new AtomicInteger();
    private volatile Runnable atEachCall = () -> {};
    private volatile int status = 503;
    private volatile String answer = "{\"error\":{\"code\":\"unavailable\",\"message\":\"starting\"}}";
    private HttpServer server;
    private String url;

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            calls.incrementAndGet();
            atEachCall.run();
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(answer.getBytes(UTF_8));
            exchange.close();
        });
        server.start();
        url = "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void theSdksShowTheServicesErrorAndDoNotTryAgain() {
        Wrapper wrapper =
                Compactor.builder().url(url).retryFor(Duration.ZERO).build().wrapper("s");
        var openAi = OpenAIOkHttpClient.builder()
                .baseUrl(url)
                .apiKey("dummy")
                .addInterceptor(new OkHttpInterceptor(wrapper))
                .build();
        var anthropic = AnthropicOkHttpClient.builder()
                .baseUrl(url)
                .apiKey("dummy")
                .addInterceptor(new AnthropicInterceptor(wrapper))
                .build();

        assertThatThrownBy(() -> openAi.chat()
                        .completions()
                        .create(ChatCompletionCreateParams.builder()
                                .model("m")
                                .addUserMessage("Hi")
                                .build()))
                .isInstanceOf(OpenAIServiceException.class)
                .hasMessageContaining("Context Compactor: starting");
        assertThatThrownBy(() -> anthropic
                        .messages()
                        .create(MessageCreateParams.builder()
                                .model("m")
                                .maxTokens(1)
                                .addUserMessage("Hi")
                                .build()))
                .isInstanceOf(AnthropicServiceException.class)
                .hasMessageContaining("Context Compactor: starting");
        assertThat(calls).hasValue(2);
    }

    @Test
    void cancellingACallEndsItsWaitForTheService() {
        Call call = new OkHttpClient.Builder()
                .addInterceptor(new OkHttpInterceptor(
                        Compactor.builder().url(url).build().wrapper("s")))
                .build()
                .newCall(new Request.Builder()
                        .url(url + "/v1/messages")
                        .post(RequestBody.create("{\"messages\":[{}]}".getBytes(UTF_8)))
                        .build());
        atEachCall = call::cancel;

        assertThatThrownBy(call::execute).isInstanceOf(InterruptedIOException.class);
        assertThat(calls).hasValue(1);
    }

    @Test
    void anInterruptEndsTheWaitAndStaysSet() {
        atEachCall = Thread.currentThread()::interrupt;

        assertThatThrownBy(Compactor.builder().url(url).build().session("s")::context)
                .isInstanceOfSatisfying(
                        CompactorException.Unavailable.class,
                        error -> assertThat(error.code()).isEqualTo("cancelled"));
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void changingAContextsItemsDoesNotChangeTheNextContext() {
        Session session = Compactor.builder().url(url).build().session("s");
        status = 200;
        answer = "{\"cursor\":\"c\",\"items\":[{\"n\":1.50}],\"seqs\":[null]}";
        ((ObjectNode) session.context().items().get(0)).put("cache_control", "mine");
        answer = "{\"cursor\":\"c\",\"items_from\":1,\"items\":[{}],\"seqs\":[2]}";

        Context next = session.context();

        assertThat(next.items()).hasToString("[{\"n\":1.50}, {}]");
        assertThat(next.seqs()).containsExactly(null, 2L);
    }

    @Test
    void aStreamArrivesFromALangChain4jClientThatParsesOnTheCallingThread() {
        HttpClient inline = new HttpClient() {
            @Override
            public SuccessfulHttpResponse execute(HttpRequest request) {
                throw new UnsupportedOperationException();
            }

            @Override
            public void execute(HttpRequest request, ServerSentEventParser parser, ServerSentEventListener listener) {
                listener.onOpen(SuccessfulHttpResponse.builder().statusCode(200).build());
                parser.parse(new ByteArrayInputStream("data: hello\n\n".getBytes(UTF_8)), listener);
            }
        };
        CompletableFuture<String> data = new CompletableFuture<>();

        new LangChain4jClient(Compactor.builder().url(url).build().wrapper(), inline)
                .execute(
                        HttpRequest.builder()
                                .method(HttpMethod.POST)
                                .url(url + "/responses")
                                .body("{}")
                                .build(),
                        new ServerSentEventListener() {
                            @Override
                            public void onEvent(ServerSentEvent event) {
                                data.complete(event.data());
                            }

                            @Override
                            public void onError(Throwable error) {
                                data.completeExceptionally(error);
                            }
                        });

        assertThat(data).succeedsWithin(Duration.ofSeconds(30)).isEqualTo("hello");
    }

    @ParameterizedTest
    @ValueSource(strings = {"localhost:8080", "", "http://", "http://127.0.0.1/?a=b", "http://my_host"})
    void aUrlThatCannotWorkIsRefusedAtOnce(String wrong) {
        assertThatThrownBy(Compactor.builder().url(wrong)::build).hasMessageContaining("URL");
    }

    @Test
    void aTokenThatCannotBeSentIsRefusedWithoutBeingShown() {
        assertThatThrownBy(Compactor.builder().token("sec\nret")::build)
                .hasMessage("the service's token must be printable ASCII");
    }
}
