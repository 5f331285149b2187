package io.compactor.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A Chat Completions server that gives every call the same summary after a set time, and holds no thread for it. */
final class StandIn implements AutoCloseable {
    static final Duration SLOW = Duration.ofSeconds(5);
    static final String SUMMARY = new Generator(2).prose(4_000);

    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2);
    private final HttpServer server;
    private final byte[] answer;
    private final AtomicInteger held = new AtomicInteger();
    private final AtomicInteger mostHeld = new AtomicInteger();
    private volatile Duration latency = Duration.ZERO;
    private volatile Consumer<byte[]> listener;

    StandIn() throws IOException {
        ObjectNode completion = Json.object();
        completion
                .putArray("choices")
                .addObject()
                .put("finish_reason", "stop")
                .putObject("message")
                .put("role", "assistant")
                .put("content", SUMMARY);
        answer = Json.bytes(completion);
        System.setProperty("sun.net.httpserver.nodelay", "true");
        System.setProperty("sun.net.httpserver.maxIdleConnections", "10000");
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 4096);
        server.createContext("/", this::take);
        server.setExecutor(threads);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/v1";
    }

    /** Starts afresh. {@code bodies} hears of each call; null spares the work of keeping them. */
    void answerAfter(Duration time, Consumer<byte[]> bodies) {
        latency = time;
        listener = bodies;
        mostHeld.set(0);
    }

    int mostHeld() {
        return mostHeld.get();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void take(HttpExchange call) throws IOException {
        Consumer<byte[]> bodies = listener;
        if (bodies == null) {
            call.getRequestBody().transferTo(OutputStream.nullOutputStream());
        } else {
            bodies.accept(call.getRequestBody().readAllBytes());
        }
        mostHeld.accumulateAndGet(held.incrementAndGet(), Math::max);
        threads.schedule(() -> answer(call), latency.toNanos(), TimeUnit.NANOSECONDS);
    }

    private void answer(HttpExchange call) {
        held.decrementAndGet();
        try (call) {
            call.getResponseHeaders().set("Content-Type", "application/json");
            call.sendResponseHeaders(200, answer.length);
            call.getResponseBody().write(answer);
        } catch (IOException e) {
            System.err.println("The stand-in model could not answer: " + e.getMessage());
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
