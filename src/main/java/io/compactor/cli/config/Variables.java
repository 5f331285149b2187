package io.compactor.cli.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.cli.CommandFailure;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Lays {@code COMPACTOR_*} and {@code KAFKA_*} variables over a file's settings. The configuration's schema tells which
 * underscores of a name separate keys.
 */
public final class Variables {
    public static final String CONFIG_FILE = "COMPACTOR_CONFIG";
    static final JsonNode SCHEMA = schema();

    private static final String OURS = "COMPACTOR_";
    private static final String KAFKA = "KAFKA_";

    /** Other programs use the prefix too: Kubernetes sets {@code COMPACTOR_PORT} for a Service of that name. */
    private static final Pattern NOT_A_SETTING = Pattern.compile(
            "COMPACTOR_(CONFIG|URL|TOKEN|EXTRA_JARS)|.*_(PORT(_\\d+_(TCP|UDP).*)?|SERVICE_HOST|SERVICE_PORT_.*)");

    private record Setting(List<String> path, JsonNode schema) {
        Setting under(String key) {
            List<String> longer = new ArrayList<>(path);
            longer.add(0, key);
            return new Setting(longer, schema);
        }
    }

    private Variables() {}

    public static void apply(Map<String, String> environment, SettingTree settings) {
        List<String> unknown = new ArrayList<>();
        // In descending order, so that COMPACTOR_KAFKA_BOOTSTRAP_SERVERS overrides KAFKA_BOOTSTRAP_SERVERS.
        new TreeMap<>(environment).descendingMap().forEach((variable, value) -> {
            if (value.isEmpty()) {
                return;
            }
            if (variable.startsWith(KAFKA)) {
                passThrough(keyOf(variable, KAFKA), value, settings);
            } else if (variable.startsWith(OURS)) {
                find(keyOf(variable, OURS), SCHEMA, settings.root())
                        .ifPresentOrElse(
                                setting -> settings.put(setting.path(), typed(variable, value, setting.schema())),
                                () -> unknown.add(variable));
            }
        });
        Set<String> secrets = new HashSet<>();
        collectSecretNames(settings.root(), secrets);
        unknown.removeIf(variable ->
                secrets.contains(variable) || NOT_A_SETTING.matcher(variable).matches());
        for (String variable : unknown) {
            if (namesASection(keyOf(variable, OURS))) {
                throw CommandFailure.badSetting("the variable " + variable + " names no setting");
            }
            // It may be a secret that only another role's configuration names.
            LoggerFactory.getLogger(Variables.class).warn("The variable {} names no setting, and is ignored", variable);
        }
    }

    private static String keyOf(String variable, String prefix) {
        return variable.substring(prefix.length()).toLowerCase(Locale.ROOT);
    }

    private static void passThrough(String key, String value, SettingTree settings) {
        List<String> path = key.equals("bootstrap_servers")
                ? List.of("kafka", key)
                : List.of("kafka", "config", key.replace('_', '.'));
        settings.put(path, TextNode.valueOf(value));
    }

    private static boolean namesASection(String key) {
        return SCHEMA.path("properties").propertyStream().anyMatch(section -> key.startsWith(section.getKey() + "_"));
    }

    private static void collectSecretNames(JsonNode node, Set<String> names) {
        node.propertyStream().filter(field -> field.getKey().endsWith("_env")).forEach(field -> {
            names.add(field.getValue().asText());
            field.getValue().forEach(name -> names.add(name.asText()));
        });
        node.forEach(child -> collectSecretNames(child, names));
    }

    private static Optional<Setting> find(String key, JsonNode schema, JsonNode given) {
        JsonNode fields = schema.path("properties");
        if (fields.has(key)) {
            return Optional.of(new Setting(List.of(key), fields.get(key)));
        }
        // In a map, such as that of summarizers, the entry's name is the shortest start of the key that works.
        for (int end = key.indexOf('_'); end > 0; end = key.indexOf('_', end + 1)) {
            String head = key.substring(0, end);
            String name = fields.has(head) ? head : entryNamed(head, given);
            JsonNode inner = fields.has(head) ? fields.get(head) : schema.path("additionalProperties");
            Optional<Setting> found = find(key.substring(end + 1), inner, given.path(name));
            if (found.isPresent()) {
                return found.map(setting -> setting.under(name));
            }
        }
        return Optional.empty();
    }

    /** The name of the file's entry that a variable means. A variable cannot spell that name's case or hyphens. */
    private static String entryNamed(String spelled, JsonNode entries) {
        return entries.propertyStream()
                .map(Map.Entry::getKey)
                .filter(name -> name.replaceAll("[^A-Za-z0-9]", "_").equalsIgnoreCase(spelled))
                .min(Comparator.naturalOrder())
                .orElse(spelled);
    }

    private static JsonNode typed(String variable, String value, JsonNode schema) {
        JsonNode type = schema.path("type");
        if (schema.has("enum")
                || type.asText().equals("string")
                || type.path(0).asText().equals("string")) {
            return TextNode.valueOf(value);
        }
        try {
            return SettingTree.YAML.readTree(value);
        } catch (IOException e) {
            throw CommandFailure.badSetting("the variable " + variable + " is not valid YAML");
        }
    }

    private static JsonNode schema() {
        try (InputStream schema = Variables.class.getResourceAsStream("/schemas/config.schema.json")) {
            return Json.MAPPER.readTree(schema);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
