package io.compactor.cli.run.agent;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.cli.CommandFailure;
import io.compactor.provider.Api;
import io.compactor.transcript.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Codex takes its provider from {@code config.toml}, a profile's file and {@code -c}. It reads no URL from a variable. */
final class Codex implements Agent {
    private static final String CHATGPT = "https://chatgpt.com/backend-api/codex";

    private final List<Invocation.Flag> overrides;
    private final String urlKey;
    private final Endpoint endpoint;

    Codex(Invocation invocation) {
        overrides = invocation.flags("-c", "--config");
        Path home = invocation.directory("CODEX_HOME", ".codex");
        JsonNode settings = settings(invocation, home);
        String name = settings.path("model_provider").asText("openai");
        JsonNode provider = settings.path("model_providers").path(name);
        boolean isBuiltIn = name.equals("openai");
        if (invocation.command().contains("--oss") || (!isBuiltIn && provider.isMissingNode())) {
            throw CommandFailure.badSetting(
                    "Codex's provider must be `openai`, or have a table in `model_providers` that gives its base_url");
        }
        urlKey = isBuiltIn ? "openai_base_url" : "model_providers." + name + ".base_url";
        JsonNode url = isBuiltIn ? settings.path(urlKey) : provider.path("base_url");
        boolean usesLogin = isBuiltIn || provider.path("requires_openai_auth").asBoolean();
        if (usesLogin && hasSubscription(invocation, home)) {
            endpoint = new Endpoint(url.asText(CHATGPT), Api.RESPONSES, null);
        } else {
            String loginKey = invocation.variable("CODEX_API_KEY").isPresent() ? "CODEX_API_KEY" : Endpoint.OPENAI_KEY;
            String key = usesLogin ? loginKey : provider.path("env_key").textValue();
            endpoint = new Endpoint(url.asText(Endpoint.OPENAI), Api.RESPONSES, key);
        }
    }

    private JsonNode settings(Invocation invocation, Path home) {
        List<Path> files = new ArrayList<>(List.of(Path.of("/etc/codex/config.toml")));
        if (!invocation.command().contains("--ignore-user-config")) {
            files.add(home.resolve("config.toml"));
        }
        invocation.flag("-p", "--profile").ifPresent(profile -> files.add(home.resolve(profile + ".config.toml")));
        ObjectNode settings = SettingsFiles.read(SettingsFiles.TOML, files);
        for (Invocation.Flag override : overrides) {
            JsonNode layer = valueOf(override);
            String[] path = keyOf(override).split("\\.", -1);
            for (int depth = path.length - 1; depth >= 0; depth--) {
                layer = Json.object().set(path[depth], layer);
            }
            SettingsFiles.merge(settings, layer);
        }
        return settings;
    }

    private static String keyOf(Invocation.Flag override) {
        return override.value().split("=", 2)[0].strip();
    }

    /** Codex takes a value that is not TOML as a string. */
    private static JsonNode valueOf(Invocation.Flag override) {
        String value = override.value().substring(override.value().indexOf('=') + 1);
        try {
            return SettingsFiles.TOML.readTree("value = " + value).path("value");
        } catch (JsonProcessingException e) {
            return TextNode.valueOf(value.strip());
        }
    }

    private static boolean hasSubscription(Invocation invocation, Path home) {
        JsonNode login = SettingsFiles.read(SettingsFiles.JSON, List.of(home.resolve("auth.json")));
        return invocation.variable("CODEX_API_KEY").isEmpty()
                && login.path("auth_mode")
                        .asText(login.hasNonNull("tokens") ? "chatgpt" : "")
                        .startsWith("chatgpt");
    }

    @Override
    public List<Endpoint> endpoints() {
        return List.of(endpoint);
    }

    @Override
    public Launch redirect(Function<Endpoint, String> proxied, Path files, @Nullable String recall) {
        // The last override of a key counts, so the user's overrides of this key and its tables go before ours.
        List<Invocation.Flag> moved = overrides.stream()
                .filter(override -> (urlKey + ".").startsWith(keyOf(override) + "."))
                .toList();
        List<String> inserted = new ArrayList<>();
        moved.forEach(override -> inserted.addAll(List.of("-c", override.value())));
        inserted.addAll(List.of("-c", urlKey + "=\"" + proxied.apply(endpoint) + "\""));
        inserted.addAll(List.of("-c", "features.enable_request_compression=false"));
        if (recall != null) {
            inserted.addAll(List.of("-c", "mcp_servers." + RECALL + ".url=\"" + recall + "\""));
        }
        Set<Integer> removed =
                moved.stream().flatMap(flag -> flag.positions().stream()).collect(Collectors.toSet());
        return new Launch(Map.of(), inserted, removed);
    }
}
