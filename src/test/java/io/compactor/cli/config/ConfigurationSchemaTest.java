package io.compactor.cli.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.compactor.cli.Configuration;
import io.compactor.http.HttpSettings;
import io.compactor.http.TokenSettings;
import io.compactor.provider.SummarizerSettings;
import io.compactor.proxy.UpstreamSettings;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.tenant.TenantSettings;
import io.compactor.topology.KafkaSettings;
import io.compactor.topology.ProcessorSettings;
import io.compactor.topology.TopicSettings;
import io.compactor.worker.WorkerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Holds the settings' records, the schema and docs/configuration.md to each other. */
class ConfigurationSchemaTest {
    private static final Map<String, JsonNode> SETTINGS = settings("", Variables.SCHEMA, new LinkedHashMap<>());

    private static Map<String, JsonNode> settings(String prefix, JsonNode schema, Map<String, JsonNode> found) {
        schema.path("properties").forEachEntry((name, setting) -> {
            if (setting.has("properties")) {
                settings(prefix + name + ".", setting, found);
            } else if (setting.path("additionalProperties").has("properties")) {
                settings(prefix + name + ".NAME.", setting.get("additionalProperties"), found);
            } else {
                found.put(prefix + name, setting);
                settings(prefix + name + "[].", setting.path("items"), found);
            }
        });
        return found;
    }

    private static List<String> keysUnder(String section) {
        return SETTINGS.keySet().stream()
                .filter(key -> key.matches(Pattern.quote(section) + "\\.\\w+"))
                .map(key -> key.substring(section.length() + 1))
                .toList();
    }

    @Test
    void theSchemaHasExactlyTheKeysThatTheRecordsTake() {
        Map<String, Class<?>> records = new HashMap<>(Map.of(
                "kafka",
                KafkaSettings.class,
                "topics",
                TopicSettings.class,
                "processor",
                ProcessorSettings.class,
                "limits",
                Limits.class,
                "summarizers.NAME",
                SummarizerSettings.class,
                "upstreams.NAME",
                UpstreamSettings.class,
                "worker",
                WorkerSettings.class,
                "http",
                HttpSettings.class,
                "http.tokens[]",
                TokenSettings.class,
                "log",
                LogSettings.class));
        records.put("tenants.NAME", TenantSettings.class);
        records.forEach((section, type) -> {
            var bound = SettingBinder.MAPPER
                    .getDeserializationConfig()
                    .introspect(SettingBinder.MAPPER.constructType(type));
            assertThat(keysUnder(section))
                    .as(section)
                    .containsExactlyInAnyOrderElementsOf(bound.findProperties().stream()
                            .filter(BeanPropertyDefinition::hasConstructorParameter)
                            .map(BeanPropertyDefinition::getName)
                            .toList());
        });
        assertThat(keysUnder("policy")).containsExactlyInAnyOrderElementsOf(Policy.DEFAULT.given()::fieldNames);
    }

    @Test
    void theSchemasDefaultsAreTheRealOnes() {
        Configuration plain = Configuration.parse(
                "{summarizers: {NAME: {base_url: 'http://127.0.0.1:1'}}, upstreams: {NAME: {base_url: 'http://127.0.0.1:1'}}}",
                Map.of());
        SETTINGS.forEach((key, setting) -> {
            if (setting.has("default") && !key.contains("[]")) {
                assertThat(values(plain.with(key, setting.get("default"))))
                        .as(key)
                        .isEqualTo(values(plain));
            }
        });
    }

    private static List<Object> values(Configuration all) {
        return List.of(
                all.role(), all.pipeline(), all.http(), all.worker(), all.summarizers(), all.upstreams(), all.log());
    }

    @Test
    void everySettingIsDocumentedWithItsDefault() throws IOException {
        List<String> rows = Files.readAllLines(Path.of("docs", "configuration.md"));
        SETTINGS.forEach((key, setting) -> {
            String start = "| `%s` | %s |"
                    .formatted(
                            key,
                            setting.has("default")
                                    ? "`" + setting.get("default").asText() + "`"
                                    : "");
            assertThat(rows.stream().anyMatch(row -> row.startsWith(start)))
                    .as(start)
                    .isTrue();
        });
    }

    @Test
    void theDocumentedExamplesAreValid() throws IOException {
        var schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                .getSchema(Variables.SCHEMA);
        String pages =
                Files.readString(Path.of("docs", "configuration.md")) + Files.readString(Path.of("docs", "kafka.md"));
        List<String> examples = Pattern.compile("```yaml\n(.*?)```", Pattern.DOTALL)
                .matcher(pages)
                .results()
                .map(match -> match.group(1))
                .toList();

        assertThat(examples).isNotEmpty();
        for (String example : examples) {
            assertThat(schema.validate(SettingTree.YAML.readTree(example)))
                    .as(example)
                    .isEmpty();
        }
        assertThat(schema.validate(SettingTree.YAML.readTree("topics: {partitions: 0}")))
                .hasSize(1);
    }
}
