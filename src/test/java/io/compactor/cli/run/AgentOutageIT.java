package io.compactor.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Ports;
import io.compactor.testing.Program;
import io.compactor.testing.TestHttp;
import io.compactor.testing.TestService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Claude Code, whose provider refuses the most, against two instances behind a round-robin balancer. */
class AgentOutageIT {
    private static final int KILLED_AT_REQUEST = 10;
    private static final int BROKER_STOPS_AT_STEP = 10;
    private static final String SETTINGS = """
            kafka: {bootstrap_servers: '%s', connect_timeout: 2m}
            topics: {partitions: 2}
            processor: {failover_timeout: 6s}
            http: {host: 127.0.0.1}
            summarizers:
              default: {api: anthropic, base_url: '%s/v1'}
            upstreams:
              anthropic: {base_url: '%2$s/v1', policy: {context_window: %d, trigger_percent: 65, emergency_percent: 85}}
            """;

    @TempDir
    private Path directory;

    private final List<Program> instances = new ArrayList<>();
    private final List<URI> live = new ArrayList<>();
    private int requests;

    @Test
    void anAgentFinishesWhileAnInstanceIsKilledAndThenTheBrokerStops() throws IOException {
        LongTask.needsTheAgents();
        HttpServer balancer = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        balancer.createContext("/", this::balance);
        String url = "http://127.0.0.1:" + balancer.getAddress().getPort() + "/proxy/anthropic";
        try (ScriptedProvider provider = new ScriptedProvider();
                EmbeddedBroker broker = EmbeddedBroker.temporary()) {
            startInstances(SETTINGS.formatted(broker.bootstrapServers(), provider.origin(), ScriptedProvider.WINDOW));
            balancer.start();
            LongTask task = new LongTask(RealAgent.CLAUDE_CODE, directory.resolve("home"), url, provider, step -> {
                if (step.task().equals("resumed") && step.number() == BROKER_STOPS_AT_STEP) {
                    broker.close();
                }
            });

            run(task, provider, "first");
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> TestService.send(live.get(0), "GET", "/v1/sessions", null)
                                    .statusCode()
                            == 200);
            run(task, provider, "resumed");

            task.assertFinished();
            assertThat(live).hasSize(1);
            LongTask.assertStablePrefix(task.stepsOf("first").subList(0, KILLED_AT_REQUEST - 1));
            assertThat(LongTask.assertStablePrefix(task.stepsOf("resumed").subList(0, BROKER_STOPS_AT_STEP + 1)))
                    .isBetween(1, 4);
        } finally {
            balancer.stop(0);
            instances.forEach(Program::close);
        }
    }

    private void startInstances(String settings) throws IOException {
        Path config = Files.writeString(directory.resolve("compactor.yaml"), settings);
        for (String name : List.of("one", "two")) {
            int port = Ports.free();
            live.add(URI.create("http://127.0.0.1:" + port));
            instances.add(Program.compactor(
                    Map.of(), "serve", "--config", config, "--port", port, "--state-dir", directory.resolve(name)));
        }
        instances.get(0).awaitReady(live.get(0));
        instances.get(1).awaitReady(live.get(1));
    }

    private static void run(LongTask task, ScriptedProvider provider, String name) {
        Map<String, String> environment = LongTask.environment(task.home, provider);
        environment.put("NO_PROXY", Ports.LOOPBACK);
        List<String> command = Stream.concat(
                        Stream.of("/usr/bin/env"),
                        RealAgent.CLAUDE_CODE.command(name.equals("resumed"), "TASK-" + name).stream())
                .toList();
        Program.Result result = Program.run(task.project, environment, command);
        assertThat(provider.faults).isEmpty();
        assertThat(result.success()).contains("Finished " + name + ".");
    }

    private synchronized void balance(HttpExchange exchange) throws IOException {
        if (exchange.getRequestURI().getPath().endsWith("/messages") && ++requests == KILLED_AT_REQUEST) {
            instances.get(0).close();
            live.remove(0);
        }
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        live.get(requests % live.size()).resolve(exchange.getRequestURI()))
                .POST(HttpRequest.BodyPublishers.ofByteArray(
                        exchange.getRequestBody().readAllBytes()));
        exchange.getRequestHeaders().forEach((name, values) -> {
            if (name.matches("(?i)(x|anthropic)-.*|content-type")) {
                request.header(name, values.get(0));
            }
        });
        HttpResponse<byte[]> answer = TestHttp.CLIENT
                .sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray())
                .join();
        exchange.getResponseHeaders().put("Content-Type", answer.headers().allValues("Content-Type"));
        exchange.sendResponseHeaders(answer.statusCode(), answer.body().length);
        exchange.getResponseBody().write(answer.body());
        exchange.close();
    }
}
