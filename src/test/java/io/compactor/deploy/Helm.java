package io.compactor.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Helm with a home of its own. It knows no cluster but that of the file {@code kubeconfig} there. */
final class Helm {
    static final YAMLMapper YAML = new YAMLMapper();
    static final Path CHART = Path.of("helm", "compactor").toAbsolutePath();
    static final Path PRODUCTION =
            Path.of("helm", "examples", "production.yaml").toAbsolutePath();

    private final Path program = Needs.program("helm");
    private final Path home;

    /** What the chart renders for the release {@code compactor} in the namespace {@code agents}. */
    record Manifests(List<JsonNode> objects) {
        JsonNode get(String kind, String name) {
            return objects.stream()
                    .filter(object -> object.path("kind").asText().equals(kind)
                            && object.at("/metadata/name").asText().equals(name))
                    .findAny()
                    .orElseThrow(() -> new AssertionError("no " + kind + " " + name));
        }

        /** The pod template of a role. */
        JsonNode pod(String role) {
            return get(role.equals("worker") ? "Deployment" : "StatefulSet", "compactor-" + role)
                    .at("/spec/template");
        }

        JsonNode config(String role) throws IOException {
            return YAML.readTree(get("ConfigMap", "compactor-" + role)
                    .at("/data/compactor.yaml")
                    .asText());
        }
    }

    Helm(Path home) {
        this.home = home;
    }

    Program.Result run(Object... arguments) {
        return Program.run(
                home,
                Map.of(
                        "HOME",
                        home.toString(),
                        "KUBECONFIG",
                        home.resolve("kubeconfig").toString()),
                Stream.concat(Stream.of(program), Stream.of(arguments)).toList());
    }

    Program.Result template(String values) throws IOException {
        Path file = Files.writeString(home.resolve("values.yaml"), values);
        return run("template", "compactor", CHART, "--namespace", "agents", "--values", file);
    }

    Manifests render(String values) throws IOException {
        return new Manifests(YAML.readerFor(JsonNode.class)
                .<JsonNode>readValues(template(values).success())
                .readAll());
    }
}
