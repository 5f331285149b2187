package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.Ports;
import io.compactor.testing.Program;
import io.compactor.testing.TestKafka;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenStreamsIT {
    private static final int STREAMS = 300;
    private static final List<String> FRAMES = StandInUpstream.frames(StandInUpstream.message("Hi."), 100);

    /** The requests add up to 180 MB, which is more than the heap and more than {@code http.max_bytes_in_flight}. */
    @Test
    void openStreamsHoldNothingOfTheirRequestsAndABystanderIsServedThroughout(@TempDir Path home) throws IOException {
        String instructions = "Be brief. ".repeat(30_000);
        String body = Talks.request(Talks.say("user", "Please go. ".repeat(27_300)))
                .put("instructions", instructions)
                .put("stream", true)
                .toString();
        ObjectNode created = Talks.json("{'type':'response.created'}");
        created.putObject("response").put("id", "resp_up").put("instructions", instructions);
        String echo = "data: " + created + "\n\n";
        CompletableFuture<Void> allOpen = new CompletableFuture<>();
        List<BufferedReader> streams = new ArrayList<>();
        URI url = URI.create("http://127.0.0.1:" + Ports.free());
        Rig.Client client = new Rig.Client(url, Map.of());

        try (StandInUpstream upstream = new StandInUpstream();
                Program service = serve(home, url, upstream)) {
            upstream.script = call -> {
                upstream.requests.clear();
                call.begin(200, "text/event-stream");
                call.write(echo);
                allOpen.join();
                call.write(FRAMES.get(FRAMES.size() - 1));
            };
            service.awaitReady(url);

            while (streams.size() < STREAMS) {
                BufferedReader stream = new BufferedReader(
                        new InputStreamReader(client.open(Rig.CREATE, body).getInputStream(), UTF_8));
                streams.add(stream);
                assertThat(stream.readLine()).as("stream %d", streams.size()).contains(" 200 ");
                assertThat(stream.lines().anyMatch(line -> line.contains("response.created")))
                        .isTrue();
                if (streams.size() % 25 == 0) {
                    Rig.Answer written = client.post(
                            "/v1/sessions/bystander/events", Talks.json("{'items':[{'role':'user','content':'Hi.'}]}"));
                    assertThat(written.status()).as(written.text()).isEqualTo(200);
                }
            }
            assertThat(client.get("/v1/sessions/bystander/items").json().path("data"))
                    .hasSize(STREAMS / 25);

            allOpen.complete(null);
            for (BufferedReader stream : streams) {
                assertThat(stream.lines()).contains("event: response.completed");
            }
            assertThat(service.output()).doesNotContain("OutOfMemoryError");
        } finally {
            allOpen.complete(null);
            for (BufferedReader stream : streams) {
                stream.close();
            }
        }
    }

    private static Program serve(Path home, URI url, StandInUpstream upstream) throws IOException {
        Path config = Files.writeString(home.resolve("config.yaml"), """
                kafka: {bootstrap_servers: "%s"}
                topics: {prefix: "%s", partitions: 1}
                processor: {state_dir: "%s"}
                http: {port: %d}
                gateway: {base_url: "%s"}
                """.formatted(
                        TestKafka.bootstrapServers(),
                        TestKafka.newPrefix(),
                        home.resolve("state"),
                        url.getPort(),
                        upstream.url()));
        return Program.java(Map.of(), "-Xmx128m", "-jar", "target/compactor.jar", "serve", "--config=" + config);
    }
}
