package io.compactor.bench;

import io.compactor.cli.Ports;
import io.compactor.records.Policy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Starts our proxy, CliffCompaction or Headroom in front of one provider. None of them calls a model of its own. */
record Proxies(Rig rig, Provider provider, Path environment) {
    enum Contender {
        OUR,
        CLIFF,
        HEADROOM;

        String key(String figure) {
            return name().toLowerCase(Locale.ROOT) + "_proxy_" + figure;
        }
    }

    /** {@code origin} is what an agent takes for its provider's. */
    record Running(String origin, AutoCloseable process) {}

    /** Installs the peers into a Python environment under {@code target}. */
    static Proxies install(Rig rig, Provider provider, Path home) throws IOException, InterruptedException {
        Path environment = home.resolve("target/bench/proxies");
        if (!Files.exists(environment)) {
            Programs.output(home, List.of("python3", "-m", "venv", environment.toString()));
        }
        Programs.output(
                home,
                List.of(
                        environment + "/bin/pip",
                        "--disable-pip-version-check",
                        "install",
                        "-qr",
                        "bench/proxies/requirements.txt"));
        return new Proxies(rig, provider, environment);
    }

    /** Cliff compacts where we start to. Headroom has no such setting. */
    Running start(Contender contender, Policy policy) throws IOException, InterruptedException {
        String upstream = provider.origin();
        return switch (contender) {
            case OUR -> {
                Map<String, Object> fields =
                        Map.of("context_window", policy.contextWindow(), "summarizer", Policy.LOCAL);
                Installation ours = rig.install(
                        Host.Part.PRODUCT,
                        Map.of("upstreams", Map.of("model", Map.of("base_url", upstream + "/v1", "policy", fields))));
                yield new Running(ours.api().url() + "/proxy/model", ours);
            }
            case CLIFF ->
                peer(
                        "cliff",
                        "serve --threshold %d --anthropic-upstream %s --openai-upstream %2$s"
                                .formatted(policy.triggerTokens(), upstream));
            case HEADROOM ->
                peer(
                        "headroom",
                        ("proxy --disable-kompress --no-telemetry --no-rate-limit --no-cache"
                                        + " --no-subscription-tracking --anthropic-api-url %s --openai-api-url %1$s")
                                .formatted(upstream));
        };
    }

    /** It gets an empty home, and a closed port as its way to anything but loopback. */
    private Running peer(String program, String arguments) throws IOException, InterruptedException {
        int port = Ports.free();
        Path home = Files.createTempDirectory(rig.directory(), program);
        Path log = home.resolve("log");
        List<String> command = new ArrayList<>(List.of(environment + "/bin/" + program));
        command.addAll(List.of((arguments + " --host 127.0.0.1 --port " + port).split(" ")));
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        String closed = "http://127.0.0.1:" + Ports.free();
        builder.environment().clear();
        builder.environment()
                .putAll(Map.of(
                        "HOME", home.toString(),
                        "PATH", "/usr/bin:/bin",
                        "HEADROOM_OFFLINE", "1",
                        "HEADROOM_UPDATE_CHECK", "off",
                        "LITELLM_LOCAL_MODEL_COST_MAP", "True",
                        "HTTP_PROXY", closed,
                        "HTTPS_PROXY", closed,
                        "NO_PROXY", "127.0.0.1"));
        Process process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        Instant deadline = Instant.now().plusSeconds(180);
        while (!listens(port)) {
            if (!process.isAlive() || Instant.now().isAfter(deadline)) {
                throw new IOException(program + " did not start: " + Files.readString(log));
            }
            Thread.sleep(100);
        }
        return new Running(
                "http://127.0.0.1:" + port, () -> process.destroyForcibly().waitFor());
    }

    private static boolean listens(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }
}
