package io.compactor.cli.run.agent;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.Api;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * opencode lays {@code OPENCODE_CONFIG_CONTENT} over its files. A provider that is named there is switched on, so only
 * those are redirected that are configured, logged in or have their key in the environment.
 */
final class Opencode implements Agent {
    private static final String CONTENT = "OPENCODE_CONFIG_CONTENT";
    private static final Pattern VARIABLE = Pattern.compile("\\{env:([^}]+)}");
    private static final String BUILT_IN = """
            {"anthropic": {"npm": "@ai-sdk/anthropic", "env": ["ANTHROPIC_API_KEY"]},
             "openai": {"npm": "@ai-sdk/openai", "env": ["OPENAI_API_KEY"]}}""";
    private static final Map<String, Api> APIS = Map.of(
            "@ai-sdk/anthropic", Api.ANTHROPIC,
            "@ai-sdk/openai", Api.RESPONSES,
            "@ai-sdk/openai-compatible", Api.CHAT,
            "@openrouter/ai-sdk-provider", Api.CHAT);

    private final Invocation invocation;
    private final ObjectNode content;
    private final Map<String, Endpoint> providers = new TreeMap<>();

    Opencode(Invocation invocation) {
        this.invocation = invocation;
        content = SettingsFiles.parse(
                SettingsFiles.JSON, invocation.variable(CONTENT).orElse("{}"), CONTENT);
        JsonNode configured = SettingsFiles.merge(SettingsFiles.read(SettingsFiles.JSON, files()), content)
                .path("provider");
        JsonNode logins = read("XDG_DATA_HOME", ".local/share", "auth.json");
        ObjectNode catalog = SettingsFiles.merge(
                SettingsFiles.parse(SettingsFiles.JSON, BUILT_IN, "the built-in providers"),
                read("XDG_CACHE_HOME", ".cache", "models.json"));
        Set<String> names = new TreeSet<>();
        List.of(configured, catalog).forEach(known -> known.fieldNames().forEachRemaining(names::add));
        for (String name : names) {
            JsonNode provider = SettingsFiles.merge(catalog.withObjectProperty(name), configured.path(name));
            boolean hasKey = provider.path("env")
                    .valueStream()
                    .anyMatch(key -> invocation.variable(key.asText()).isPresent());
            if (configured.has(name) || logins.has(name) || hasKey) {
                endpoint(name, provider).ifPresent(endpoint -> providers.put(name, endpoint));
            }
        }
    }

    private JsonNode read(String variable, String underHome, String file) {
        Path folder = invocation.directory(variable, underHome).resolve("opencode");
        return SettingsFiles.read(SettingsFiles.JSON, List.of(folder.resolve(file)));
    }

    /** From the weakest to the strongest. */
    private List<Path> files() {
        Path global = invocation.directory("XDG_CONFIG_HOME", ".config").resolve("opencode");
        List<Path> files = new ArrayList<>(List.of(global.resolve("config.json")));
        files.addAll(filesIn(global));
        invocation
                .variable("OPENCODE_CONFIG")
                .map(invocation.directory()::resolve)
                .ifPresent(files::add);
        List<Path> project = new ArrayList<>();
        Path start = invocation.directory().resolve(invocation.flag("--dir").orElse(""));
        for (Path folder = start.normalize(); folder != null; folder = folder.getParent()) {
            project.add(0, folder);
            if (Files.exists(folder.resolve(".git"))) {
                break;
            }
        }
        project.forEach(folder -> files.addAll(filesIn(folder)));
        project.forEach(folder -> files.addAll(filesIn(folder.resolve(".opencode"))));
        invocation
                .variable("OPENCODE_CONFIG_DIR")
                .ifPresent(folder -> files.addAll(filesIn(invocation.directory().resolve(folder))));
        return files;
    }

    private static List<Path> filesIn(Path folder) {
        return List.of(folder.resolve("opencode.json"), folder.resolve("opencode.jsonc"));
    }

    /** Empty for a provider whose API is not one of ours, or whose URL is not one and the same for all its models. */
    private Optional<Endpoint> endpoint(String name, JsonNode provider) {
        Api api = APIS.get(provider.path("npm").asText("@ai-sdk/openai-compatible"));
        JsonNode options = provider.path("options");
        String standard = switch (name) {
            case "anthropic" -> invocation.variable(Endpoint.ANTHROPIC_URL).orElse(Endpoint.ANTHROPIC + "/v1");
            case "openai" -> invocation.variable(Endpoint.OPENAI_URL).orElse(Endpoint.OPENAI);
            default -> "";
        };
        String url = VARIABLE.matcher(
                        options.path("baseURL").asText(provider.path("api").asText(standard)))
                .replaceAll(found -> Matcher.quoteReplacement(
                        invocation.variable(found.group(1)).orElse("")));
        boolean varies = !options.has("baseURL")
                && provider.path("models")
                        .valueStream()
                        .anyMatch(model -> model.path("provider").has("api"));
        if (api == null || varies || url.isBlank() || url.contains("{")) {
            return Optional.empty();
        }
        Matcher named = VARIABLE.matcher(options.path("apiKey").asText());
        String usual =
                options.has("apiKey") ? null : provider.path("env").path(0).textValue();
        return Optional.of(new Endpoint(
                url.equals(Endpoint.ANTHROPIC) ? url + "/v1" : url, api, named.matches() ? named.group(1) : usual));
    }

    @Override
    public List<Endpoint> endpoints() {
        return List.copyOf(providers.values());
    }

    @Override
    public Launch redirect(Function<Endpoint, String> proxied, Path files, @Nullable String recall) {
        ObjectNode settings = content.deepCopy();
        providers.forEach((name, endpoint) -> settings.withObjectProperty("provider")
                .withObjectProperty(name)
                .withObjectProperty("options")
                .put("baseURL", proxied.apply(endpoint)));
        if (recall != null) {
            settings.withObjectProperty("mcp")
                    .putObject(RECALL)
                    .put("type", "remote")
                    .put("url", recall)
                    .put("oauth", false);
        }
        return new Launch(Map.of(CONTENT, settings.toString()));
    }
}
