import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.compactor.sdk.Compactor;
import io.compactor.sdk.OkHttpInterceptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;

/** Makes each call that it gets to the provider, through the Java library. A failure ends the process. */
public final class LibraryServer {
    public static void main(String[] arguments) throws IOException {
        Compactor compactor = Compactor.builder()
                .url(System.getenv("COMPACTOR_URL"))
                .timeout(Duration.ofSeconds(10))
                .build();
        OkHttpClient client = new OkHttpClient.Builder()
                .addInterceptor(new OkHttpInterceptor(compactor.wrapper()))
                .build();
        HttpServer server =
                HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                call(client, exchange);
            } catch (IOException | RuntimeException failure) {
                failure.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        server.start();
    }

    private static void call(OkHttpClient client, HttpExchange exchange) throws IOException {
        Request request = new Request.Builder()
                .url(System.getenv("PROVIDER_URL") + exchange.getRequestURI())
                .header("Compactor-Session", exchange.getRequestHeaders().getFirst("Compactor-Session"))
                .post(RequestBody.create(exchange.getRequestBody().readAllBytes(), MediaType.get("application/json")))
                .build();
        try (Response answer = client.newCall(request).execute()) {
            byte[] body = answer.body().bytes();
            exchange.sendResponseHeaders(answer.code(), body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
