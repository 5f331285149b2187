package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/**
 * A real HTTP server on loopback that answers as Chat Completions, Responses or Anthropic Messages, by the path that it
 * is called at, streamed if asked. A call that is held takes no thread, so it can hold thousands.
 */
public final class StandInModel implements AutoCloseable {
    /** One request. {@code number} counts from 1. */
    public record Call(int number, URI uri, Headers headers, byte[] bytes) {
        public JsonNode body() {
            return Json.tree(bytes);
        }

        /** Every string in the body, one after another. */
        public String text() {
            StringBuilder text = new StringBuilder();
            addStrings(body(), text);
            return text.toString();
        }

        /** What a good answer to this call says. */
        public String summary() {
            return "Recap " + number + ": the work went on.";
        }

        private static void addStrings(JsonNode node, StringBuilder text) {
            if (node.isTextual()) {
                text.append(node.asText()).append('\n');
            }
            node.forEach(child -> addStrings(child, text));
        }
    }

    private final HttpServer server;
    private final ExecutorService threads = Executors.newFixedThreadPool(4);
    private final List<Call> calls = new ArrayList<>();
    private volatile Function<Call, StandInReply> script = call -> StandInReply.good();

    public StandInModel() {
        this(0);
    }

    public StandInModel(int port) {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 4096);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/", this::handle);
        server.setExecutor(threads);
        server.start();
    }

    /** The value for {@code base_url}. */
    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/v1";
    }

    /** Decides the answers from now on. A script must not block: see {@link StandInReply#after}. */
    public void script(Function<Call, StandInReply> answers) {
        script = answers;
    }

    /** Answers nothing until the future is completed, and then answers well. */
    public CompletableFuture<Void> hold() {
        CompletableFuture<Void> released = new CompletableFuture<>();
        script(call -> StandInReply.good().after(released));
        return released;
    }

    public synchronized List<Call> calls() {
        return List.copyOf(calls);
    }

    /** Waits for at least {@code count} calls, and gives all. */
    public List<Call> awaitCalls(int count) {
        return await(count + " model calls")
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(90))
                .until(this::calls, seen -> seen.size() >= count);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void handle(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readAllBytes();
        Call call;
        Function<Call, StandInReply> answers;
        synchronized (this) {
            answers = script;
            call = new Call(calls.size() + 1, exchange.getRequestURI(), exchange.getRequestHeaders(), body);
            calls.add(call);
        }
        StandInReply reply = answers.apply(call);
        reply.gate().thenRunAsync(() -> send(exchange, call, reply), threads);
    }

    private static void send(HttpExchange exchange, Call call, StandInReply reply) {
        try {
            String text = reply.body().apply(call);
            byte[] bytes = text.getBytes(UTF_8);
            boolean stream = text.startsWith("event:") || text.startsWith("data:");
            exchange.getResponseHeaders().set("Content-Type", stream ? "text/event-stream" : "application/json");
            reply.headers().forEach(exchange.getResponseHeaders()::set);
            exchange.sendResponseHeaders(reply.status(), reply.ends() && bytes.length > 0 ? bytes.length : 0);
            exchange.getResponseBody().write(bytes);
            exchange.getResponseBody().flush();
            if (reply.ends()) {
                exchange.close();
            }
        } catch (IOException clientHungUp) {
            exchange.close();
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
