package io.compactor.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The files of schemas/. They let readers accept new fields; here every object is closed, so that a field which the
 * service writes and the schema lacks fails a test.
 */
public final class Schemas {
    private static final YAMLMapper YAML = new YAMLMapper();
    private static final String BASE = "file:///published/";
    private static final SchemaRegistry REGISTRY = SchemaRegistry.withDefaultDialect(
            SpecificationVersion.DRAFT_7,
            registry -> registry.schemas(iri -> iri.startsWith(BASE)
                    ? closed(file(iri.substring(BASE.length()))).toString()
                    : null));

    static final JsonNode OPENAPI = file("openapi.yaml");

    private Schemas() {}

    static JsonNode file(String name) {
        try {
            return YAML.readTree(Path.of("schemas", name).toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static synchronized List<String> violations(String schema, JsonNode value) {
        return REGISTRY.getSchema(SchemaLocation.of(BASE + schema)).validate(value).stream()
                .map(Object::toString)
                .toList();
    }

    static synchronized List<String> violations(JsonNode schema, JsonNode value) {
        return REGISTRY.getSchema(schema).validate(value).stream()
                .map(Object::toString)
                .toList();
    }

    public static void assertValid(String schema, JsonNode value) {
        assertThat(violations(schema, value)).as("%s against %s", value, schema).isEmpty();
    }

    /** Follows a reference within {@code document}. */
    static JsonNode resolved(JsonNode document, JsonNode node) {
        String target = node.path("$ref").asText();
        return target.startsWith("#") ? document.at(target.substring(1)) : node;
    }

    /** If openapi.yaml has this operation, it must have the answer's status, headers and body. */
    static void assertPublished(String method, String path, Client.Answer answer) {
        String template = path.replaceFirst("^/v1/sessions/[^/]+", "/v1/sessions/{id}");
        JsonNode operation = OPENAPI.path("paths").path(template).path(method.toLowerCase(Locale.ROOT));
        if (operation.isMissingNode() || answer.status() == 500) {
            return;
        }
        JsonNode response = resolved(OPENAPI, operation.at("/responses/" + answer.status()));
        assertThat(response.isObject())
                .as("%s %s publishes %s", method, template, answer)
                .isTrue();
        for (Map.Entry<String, JsonNode> header : response.path("headers").properties()) {
            assertThat(answer.headers()).containsKey(header.getKey().toLowerCase(Locale.ROOT));
        }
        JsonNode schema = response.at("/content/application~1json/schema/$ref");
        if (schema.isTextual()) {
            assertThat(answer.headers().get("content-type")).startsWith("application/json");
            assertValid(schema.asText(), answer.json());
        }
    }

    private static JsonNode closed(JsonNode schema) {
        if (schema instanceof ObjectNode object && object.has("type") && object.has("properties")) {
            object.put("additionalProperties", false);
        }
        schema.forEach(Schemas::closed);
        return schema;
    }
}
