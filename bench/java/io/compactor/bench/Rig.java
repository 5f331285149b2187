package io.compactor.bench;

import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/** What all measures share: one broker, one stand-in model, a process for each contender, and a scratch directory. */
final class Rig implements AutoCloseable {
    private final Path directory = Files.createTempDirectory("compactor-bench");
    private final Map<Host.Part, Child> children = new EnumMap<>(Host.Part.class);
    private final StandIn model = new StandIn();
    private final Path profile;
    private String brokers;
    private int installations;
    private int threads = 1;

    /** {@code profile} is where the product's flight recording goes, or null for none. */
    Rig(Path profile) throws IOException {
        this.profile = profile;
    }

    StandIn model() {
        return model;
    }

    /** Sets the stream threads of the contenders that are started from now on. */
    void useThreads(int count) {
        threads = count;
    }

    Path directory() {
        return directory;
    }

    Installation install(Host.Part contender) throws IOException {
        return install(contender, "all", Map.of());
    }

    /** Starts a contender on topics of its own, with the shipped defaults but for {@code summarizer}'s keys. */
    Installation install(Host.Part contender, String role, Map<String, Object> summarizer) throws IOException {
        Map<String, Object> standIn = new HashMap<>(summarizer);
        standIn.putAll(Map.of("base_url", model.url(), "model", "stand-in"));
        return install(contender, Map.of("role", role, "summarizers", Map.of("default", standIn)));
    }

    Installation install(Host.Part contender, Map<String, Object> sections) throws IOException {
        if (brokers == null) {
            brokers = child(Host.Part.BROKER).start(directory.resolve("kafka"));
        }
        String name = "run" + ++installations;
        Path home = Files.createDirectory(directory.resolve(name));
        Map<String, Object> settings = new HashMap<>(sections);
        settings.putAll(Map.of(
                "kafka", Map.of("bootstrap_servers", brokers),
                "topics", Map.of("prefix", name + "-"),
                "processor", Map.of("state_dir", home.resolve("state").toString(), "threads", threads),
                "http", Map.of("port", 0)));
        return new Installation(child(contender), Files.write(home.resolve("compactor.yaml"), Json.bytes(settings)));
    }

    private Child child(Host.Part part) throws IOException {
        if (!children.containsKey(part)) {
            List<String> options = new ArrayList<>();
            if (part == Host.Part.BROKER) {
                options.addAll(List.of("-Xms1g", "-Xmx1g"));
            } else {
                Arrays.stream(System.getenv().getOrDefault("JAVA_OPTS", "").split("\\s+"))
                        .filter(option -> !option.isEmpty())
                        .forEach(options::add);
            }
            if (part == Host.Part.PRODUCT && profile != null) {
                options.add("-XX:StartFlightRecording=settings=profile,filename=" + profile.toAbsolutePath());
                options.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"));
            }
            children.put(part, new Child(part, options));
        }
        return children.get(part);
    }

    @Override
    public synchronized void close() throws IOException {
        List<Child> brokerFirst = List.copyOf(children.values());
        children.clear();
        for (int i = brokerFirst.size() - 1; i >= 0; i--) {
            brokerFirst.get(i).close();
        }
        model.close();
        Utils.delete(directory.toFile());
    }
}
