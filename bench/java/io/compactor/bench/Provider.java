package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.compactor.transcript.Format;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** The upstream of the proxies: it streams a short answer at once, in any of the three APIs. */
final class Provider implements AutoCloseable {
    /** What the provider reports of a request's input. */
    record Bill(long fresh, long cached) {}

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;
    private volatile Function<byte[], Bill> billing;

    Provider() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 128);
        server.createContext("/", this::answer);
        server.setExecutor(threads);
        server.start();
    }

    String origin() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    void billBy(Function<byte[], Bill> billing) {
        this.billing = billing;
    }

    /** Calls the API of a format under {@code origin}, and returns the milliseconds until the answer's first byte. */
    static double call(String origin, Format format, byte[] body) throws IOException {
        String route =
                format == Format.chat() ? "chat/completions" : format == Format.responses() ? "responses" : "messages";
        HttpURLConnection call =
                (HttpURLConnection) URI.create(origin + "/v1/" + route).toURL().openConnection(Proxy.NO_PROXY);
        call.setReadTimeout(600_000);
        call.setDoOutput(true);
        call.setFixedLengthStreamingMode(body.length);
        call.setRequestProperty("Content-Type", "application/json");
        if (format == Format.anthropic()) {
            call.setRequestProperty("anthropic-version", "2023-06-01");
            call.setRequestProperty("x-api-key", "dummy");
        } else {
            call.setRequestProperty("Authorization", "Bearer dummy");
        }
        long start = System.nanoTime();
        try (OutputStream out = call.getOutputStream()) {
            out.write(body);
        }
        try (InputStream in = call.getInputStream()) {
            if (in.read() < 0) {
                throw new IOException(origin + " gave an empty answer");
            }
            double millis = (System.nanoTime() - start) / 1e6;
            in.transferTo(OutputStream.nullOutputStream());
            return millis;
        }
    }

    private void answer(HttpExchange call) throws IOException {
        try (call) {
            if (!call.getRequestMethod().equals("POST")) {
                call.sendResponseHeaders(404, -1);
                return;
            }
            Bill bill = billing.apply(call.getRequestBody().readAllBytes());
            byte[] stream = stream(call.getRequestURI().getPath(), bill).getBytes(UTF_8);
            call.getResponseHeaders().set("Content-Type", "text/event-stream");
            call.sendResponseHeaders(200, stream.length);
            call.getResponseBody().write(stream);
        }
    }

    private static String stream(String path, Bill bill) {
        if (path.endsWith("/messages")) {
            return """
                event: message_start
                data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","content":[],\
                "usage":{"input_tokens":0,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":1}}}

                event: message_delta
                data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":1}}

                event: message_stop
                data: {"type":"message_stop"}

                """.formatted(bill.fresh(), bill.cached());
        }
        if (path.endsWith("/responses")) {
            return """
                event: response.completed
                data: {"type":"response.completed","response":{"id":"resp_1","status":"completed","output":[],\
                "usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":1}}}

                """.formatted(bill.fresh() + bill.cached(), bill.cached());
        }
        return """
            data: {"id":"chat_1","choices":[{"index":0,"delta":{"content":"Yes."},"finish_reason":"stop"}],\
            "usage":{"prompt_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d},"completion_tokens":1}}

            data: [DONE]

            """.formatted(bill.fresh() + bill.cached(), bill.cached());
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
