package io.compactor.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.Program;
import io.compactor.testing.TestKafka;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Does a kubelet's work for one rendered pod: it fills the volumes, resolves the variables and starts the launcher. The
 * chart's paths are relative to the working directory, so no argument, variable or file has to be rewritten.
 */
final class Pod implements AutoCloseable {
    private static final Pattern REFERENCE = Pattern.compile("\\$\\((\\w+)\\)");

    private final Helm.Manifests chart;
    private final Map<String, String> secrets;
    private final JsonNode container;
    private final Path directory;
    private final Program program;
    private final HttpClient client;

    /** {@code secrets} has the values by {@code NAME/KEY}. */
    Pod(Helm.Manifests chart, String role, Map<String, String> secrets, Archive image, Path root, HttpClient client)
            throws IOException {
        this.client = client;
        this.chart = chart;
        this.secrets = secrets;
        JsonNode spec = chart.pod(role).path("spec");
        container = spec.at("/containers/0");
        directory = Files.createDirectories(
                Path.of(root + container.path("workingDir").asText()));
        for (JsonNode mount : container.path("volumeMounts")) {
            Path path = Files.createDirectories(
                    Path.of(root + mount.path("mountPath").asText()));
            for (JsonNode volume : spec.path("volumes")) {
                if (volume.path("name").equals(mount.path("name"))) {
                    fill(path, volume);
                }
            }
        }
        Map<String, String> environment = new HashMap<>(image.environment());
        environment.putAll(variables(container, "compactor-" + role + "-0", secrets));
        List<Object> command = new ArrayList<>(List.of(image.launcher()));
        for (JsonNode argument : container.path("args")) {
            command.add(REFERENCE
                    .matcher(argument.asText())
                    .replaceAll(match -> Matcher.quoteReplacement(environment.get(match.group(1)))));
        }
        program = Program.isolated(directory, environment, command);
    }

    private void fill(Path path, JsonNode volume) throws IOException {
        if (volume.has("configMap")) {
            JsonNode files = chart.get("ConfigMap", volume.at("/configMap/name").asText());
            for (Map.Entry<String, JsonNode> file : files.path("data").properties()) {
                Files.writeString(path.resolve(file.getKey()), file.getValue().asText());
            }
        }
        for (JsonNode secret : volume.at("/projected/sources").findValues("secret")) {
            for (JsonNode item : secret.path("items")) {
                Files.writeString(
                        path.resolve(item.path("path").asText()),
                        secrets.get(secret.path("name").asText() + "/"
                                + item.path("key").asText()));
            }
        }
    }

    static Map<String, String> variables(JsonNode container, String podName, Map<String, String> secrets) {
        Map<String, String> variables = new HashMap<>();
        for (JsonNode variable : container.path("env")) {
            JsonNode secret = variable.at("/valueFrom/secretKeyRef");
            String value = variable.path("value").asText();
            if (secret.isObject()) {
                value = secrets.get(
                        secret.path("name").asText() + "/" + secret.path("key").asText());
            } else if (variable.has("valueFrom")) {
                assertThat(variable.at("/valueFrom/fieldRef/fieldPath").asText())
                        .isEqualTo("metadata.name");
                value = podName;
            }
            variables.put(variable.path("name").asText(), value);
        }
        return variables;
    }

    Path directory() {
        return directory;
    }

    URI url() {
        return URI.create(
                container.at("/readinessProbe/httpGet/scheme").asText().toLowerCase(Locale.ROOT) + "://127.0.0.1:"
                        + container.at("/ports/0/containerPort").asInt());
    }

    /** The status that {@code startup}, {@code liveness} or {@code readiness} gets. */
    int probe(String name) {
        JsonNode request = container.path(name + "Probe").path("httpGet");
        assertThat(request.path("port")).isEqualTo(container.at("/ports/0/name"));
        return get(request.path("path").asText()).statusCode();
    }

    HttpResponse<String> get(String path) {
        return send(HttpRequest.newBuilder(url().resolve(path)).build());
    }

    HttpResponse<String> send(HttpRequest request) {
        return client.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    }

    void awaitReady() {
        await().atMost(TestKafka.PATIENCE.multipliedBy(2))
                .failFast(program::assertAlive)
                .ignoreExceptions()
                .until(() -> probe("readiness") == 200);
    }

    Program.Result terminate() {
        return program.terminate();
    }

    @Override
    public void close() {
        program.close();
    }
}
