package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The product's HTTP API, through a blocking client that keeps its connections. Thread-safe. */
record Api(String url) {
    /** What an agent got back, and how long it waited for the last byte. */
    record Turn(double millis, long tokens, long generation, boolean compacting) {}

    /** Appends an event and gets the whole context back. */
    Turn turn(String session, byte[] event, boolean waitsForSummary) throws IOException {
        return turn(session, event, waitsForSummary ? "&wait=settled" : "", body -> {});
    }

    /** Appends an event and gets what is new since the session's cursor, which it then replaces. */
    Turn turn(String session, byte[] event, Map<String, String> cursors) throws IOException {
        String since = cursors.containsKey(session) ? "&since=" + cursors.get(session) : "";
        return turn(
                session,
                event,
                since,
                body -> cursors.put(session, Json.tree(body).required("cursor").asText()));
    }

    private Turn turn(String session, byte[] event, String query, Consumer<byte[]> reader) throws IOException {
        long start = System.nanoTime();
        HttpURLConnection call = open("/v1/sessions/" + session + "/events?return=context" + query);
        call.setDoOutput(true);
        call.setRequestProperty("Content-Type", "application/json");
        try (OutputStream out = call.getOutputStream()) {
            out.write(event);
        }
        byte[] body = body(call);
        double millis = (System.nanoTime() - start) / 1e6;
        ObjectNode context = fieldsBeforeItems(body);
        reader.accept(body);
        return new Turn(
                millis,
                context.required("tokens").asLong(),
                context.required("generation").asLong(),
                context.required("compacting").asBoolean());
    }

    private static ObjectNode fieldsBeforeItems(byte[] context) throws IOException {
        ObjectNode fields = Json.object();
        try (JsonParser in = Json.MAPPER.createParser(context)) {
            in.nextToken();
            for (String name = in.nextFieldName(); !"items".equals(name); name = in.nextFieldName()) {
                if (name == null) {
                    throw new IOException("a context came without items");
                }
                in.nextToken();
                fields.set(name, in.readValueAsTree());
            }
        }
        return fields;
    }

    void awaitReady() throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(Duration.ofMinutes(2));
        while (true) {
            try {
                body(open("/readyz"));
                return;
            } catch (IOException notYet) {
                if (Instant.now().isAfter(deadline)) {
                    throw notYet;
                }
                Thread.sleep(100);
            }
        }
    }

    /** Returns once every request for a summary has been answered and judged. */
    void awaitSummaries() throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(Duration.ofMinutes(2));
        for (Metrics now = metrics(); now.sum("requests_total") > now.sum("results_total"); now = metrics()) {
            if (Instant.now().isAfter(deadline)) {
                throw new IOException("summaries are still owed after two minutes");
            }
            Thread.sleep(50);
        }
    }

    Metrics metrics() throws IOException {
        return new Metrics(new String(body(open("/metrics")), UTF_8).lines().toList());
    }

    record Metrics(List<String> lines) {
        /** Of the series whose name and labels start with {@code compactor_} and this. */
        long sum(String start) {
            return (long) lines.stream()
                    .filter(line -> line.startsWith("compactor_" + start))
                    .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                    .sum();
        }
    }

    private HttpURLConnection open(String path) throws IOException {
        HttpURLConnection call =
                (HttpURLConnection) URI.create(url + path).toURL().openConnection(Proxy.NO_PROXY);
        call.setReadTimeout(60_000);
        return call;
    }

    private static byte[] body(HttpURLConnection call) throws IOException {
        try (InputStream in = call.getInputStream()) {
            if (call.getContentLength() < 0) {
                return in.readAllBytes();
            }
            byte[] body = new byte[call.getContentLength()];
            if (in.readNBytes(body, 0, body.length) < body.length) {
                throw new IOException("an answer was cut short");
            }
            return body;
        }
    }
}
