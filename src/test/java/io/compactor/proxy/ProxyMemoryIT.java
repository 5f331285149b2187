package io.compactor.proxy;

import static io.compactor.proxy.Calls.readThrough;
import static io.compactor.proxy.Calls.talk;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.Ports;
import io.compactor.gateway.StandInUpstream;
import io.compactor.testing.Program;
import io.compactor.testing.TestKafka;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The packaged service, on a heap that is too small for what it must not hold. */
class ProxyMemoryIT {
    private static final String CHAT = "/proxy/main/v1/chat/completions";
    private static final int STREAMS = 2_000;

    private final StandInUpstream upstream = new StandInUpstream();
    private final Calls calls = new Calls(URI.create("http://127.0.0.1:" + Ports.free()));
    private final List<Socket> sockets = new ArrayList<>();

    @TempDir
    private Path home;

    @AfterEach
    void stop() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
        upstream.close();
    }

    /** The requests add up to 200 MB, which is more than the heap and more than {@code http.max_bytes_in_flight}. */
    @Test
    void openStreamsHoldNoThreadAndNothingOfTheirRequests() throws IOException {
        String body = talk("streams", 1)
                .put("stream", true)
                .put("padding", "x".repeat(100_000))
                .toString();
        CompletableFuture<Void> allOpen = new CompletableFuture<>();
        upstream.script = call -> {
            upstream.requests.clear();
            call.begin(200, "text/event-stream");
            call.write("data: first\n\n");
            allOpen.join();
            call.write("data: [DONE]\n\n");
        };

        try (Program service = serve("-Xmx192m")) {
            while (sockets.size() < STREAMS) {
                for (int i = 0; i < 20; i++) {
                    sockets.add(calls.open("POST " + CHAT, body));
                }
                for (Socket socket : sockets.subList(sockets.size() - 20, sockets.size())) {
                    assertThat(readThrough(socket, "first"))
                            .startsWith("HTTP/1.1 200")
                            .contains("first");
                }
            }
            assertThat(calls.metric("compactor_http_in_flight_requests")).isEqualTo(STREAMS);
            assertThat(calls.metric("compactor_http_in_flight_bytes")).isZero();
            assertThat(calls.metric("jvm_threads_live")).isBetween(1.0, 250.0);

            allOpen.complete(null);
            for (Socket socket : sockets) {
                assertThat(readThrough(socket, "[DONE]")).contains("[DONE]");
            }
            service.assertAlive();
        } finally {
            allOpen.complete(null);
        }
    }

    @Test
    void anAnswerLargerThanTheHeapWaitsForItsClient() throws IOException {
        String event = "data: " + "x".repeat(99_992) + "\n\n";
        long total = 3_000L * event.length();
        AtomicLong sent = new AtomicLong();
        upstream.script = call -> {
            call.begin(200, "text/event-stream");
            while (sent.getAndAdd(event.length()) < total) {
                call.write(event);
            }
        };

        try (Program service = serve("-Xmx128m")) {
            sockets.add(calls.open("POST " + CHAT, talk("slow", 1).toString(), "Connection: close"));
            AtomicLong seen = new AtomicLong(-1);
            await().atMost(TestKafka.PATIENCE)
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> sent.get() > 0 && seen.getAndSet(sent.get()) == sent.get());

            assertThat(sent.get()).isLessThan(total / 4);
            assertThat(sockets.get(0).getInputStream().transferTo(OutputStream.nullOutputStream()))
                    .isGreaterThan(total);
            service.assertAlive();
        }
    }

    @Test
    void aRequestOf128MibFitsTheDefaultSettingsAndALargerOneIsRefused() throws IOException {
        int most = 128 << 20;
        ObjectNode request = talk("huge", 1);
        for (int turn = 1; turn <= 2_660; turn++) {
            request.withArray("messages")
                    .addObject()
                    .put("role", turn % 2 == 0 ? "user" : "assistant")
                    .put("content", turn + " and so on".repeat(5_000));
        }
        byte[] json = Json.bytes(request);
        byte[] body = Arrays.copyOf(json, most);
        Arrays.fill(body, json.length, most, (byte) ' ');

        try (Program service = serve("-Xmx1g")) {
            for (int time = 0; time < 2; time++) {
                HttpResponse<String> answer = calls.send("POST", CHAT, body);

                assertThat(answer.statusCode()).as(service::output).isEqualTo(200);
                assertThat(upstream.last().body().toString().length()).isLessThan(700_000);
                assertThat(upstream.last().body().toString()).contains("2660 and so on");
            }
            assertThat(calls.send("POST", CHAT, new byte[most + 1]).statusCode())
                    .isEqualTo(413);
        }
    }

    private Program serve(String heap) throws IOException {
        Path config = Files.writeString(home.resolve("config.yaml"), """
                kafka: {bootstrap_servers: "%s"}
                topics: {prefix: "%s", partitions: 1}
                processor: {state_dir: "%s"}
                http: {port: %d}
                upstreams: {main: {base_url: "%s"}}
                """.formatted(
                        TestKafka.bootstrapServers(),
                        TestKafka.newPrefix(),
                        home.resolve("state"),
                        calls.url().getPort(),
                        upstream.url()));
        Program service = Program.java(
                Map.of(),
                heap,
                "-XX:+ExitOnOutOfMemoryError",
                "-jar",
                "target/compactor.jar",
                "serve",
                "--config=" + config);
        service.awaitReady(calls.url());
        return service;
    }
}
