package io.compactor.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.session.Caller;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class AddedRouteTest {
    private static final List<TokenSettings> TOKENS = List.of(
            TokenSettings.of("WRITER", null, "red/", "write", null),
            TokenSettings.of("READER", null, "red/", "read", null));

    private final CompletableFuture<String> lastLine = new CompletableFuture<>();
    private final Servers servers = new Servers(
            1,
            HttpSettings.of(null, null, TOKENS, null, 1, null, null),
            Map.of("WRITER", "writer", "READER", "reader"),
            List.of(new Route(HandlerType.POST, "/echo", 10, this::echo, AddedRouteTest::ownError)));
    private final Client client = servers.client(0);

    @AfterEach
    void stop() {
        lastLine.complete("");
        servers.close();
    }

    @Test
    void itStreamsToItsCallerAndCountsAgainstTheBoundsUntilItEnds() throws IOException {
        HttpURLConnection connection =
                (HttpURLConnection) client.base().resolve("/echo").toURL().openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("Authorization", "Bearer writer");
        connection.setDoOutput(true);
        connection.getOutputStream().write("hello".getBytes(UTF_8));

        try (BufferedReader stream = new BufferedReader(new InputStreamReader(connection.getInputStream(), UTF_8))) {
            assertThat(stream.readLine()).isEqualTo("red/ hello");
            assertThat(client.as("writer").post("/echo", "").text()).isEqualTo("[429,\"overloaded\"]");
            lastLine.complete("done");
            assertThat(stream.lines()).containsExactly("done");
        }
        await().until(() -> client.as("reader").get("/v1/tools").status() == 200);
    }

    @Test
    void whatTheServerRefusesHasTheRoutesOwnErrorBody() {
        assertThat(client.post("/echo", "").text()).isEqualTo("[401,\"unauthorized\"]");
        assertThat(client.as("reader").post("/echo", "").text()).isEqualTo("[403,\"forbidden\"]");
        assertThat(client.as("writer").post("/echo", "x".repeat(11)).text()).isEqualTo("[413,\"too_large\"]");
    }

    @Test
    void aHandlerThatThrowsIsAnInternalErrorAndFreesItsPlace() {
        assertThat(client.as("writer").post("/echo", "throw").text()).isEqualTo("[500,\"internal_error\"]");

        await().until(() -> client.as("reader").get("/v1/tools").status() == 200);
    }

    private CompletionStage<?> echo(Context http, Caller caller, byte[] body) {
        String text = new String(body, UTF_8);
        if (text.equals("throw")) {
            throw new IllegalStateException("planted by the test");
        }
        writeLine(http, caller.prefix() + " " + text);
        return lastLine.thenAccept(line -> writeLine(http, line));
    }

    private static void writeLine(Context http, String line) {
        try {
            http.res().getOutputStream().write((line + "\n").getBytes(UTF_8));
            http.res().flushBuffer();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] ownError(int status, String code, String message) {
        return "[%d,\"%s\"]".formatted(status, code).getBytes(UTF_8);
    }
}
