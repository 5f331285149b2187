package io.compactor.cli.run.agent;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.CommandFailure;
import io.compactor.transcript.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Claude Code reads {@code ANTHROPIC_BASE_URL}, and the {@code env} of its settings overrides the environment. */
final class ClaudeCode implements Agent {
    private final Invocation invocation;
    private final ObjectNode inline;
    private final boolean settingsNameTheUrl;
    private final Endpoint endpoint;

    ClaudeCode(Invocation invocation) {
        this.invocation = invocation;
        String given = invocation.flag("--settings").orElse("{}").strip();
        boolean isFile = !given.startsWith("{");
        inline = isFile ? Json.object() : SettingsFiles.parse(SettingsFiles.JSON, given, "--settings");
        List<Path> files = files();
        if (isFile) {
            files.add(invocation.directory().resolve(given));
        }
        JsonNode variables = SettingsFiles.merge(SettingsFiles.read(SettingsFiles.JSON, files), inline)
                .path("env");
        settingsNameTheUrl = variables.has(Endpoint.ANTHROPIC_URL);
        if (settingsNameTheUrl && isFile) {
            // Only the last --settings counts, and a copy of the file would be one more place that holds its keys.
            throw CommandFailure.badSetting("ANTHROPIC_BASE_URL in Claude Code's settings cannot be overridden beside"
                    + " `--settings FILE`; set it in the environment instead");
        }
        String url = variables
                .path(Endpoint.ANTHROPIC_URL)
                .asText(invocation.variable(Endpoint.ANTHROPIC_URL).orElse(""));
        boolean hasOwnKey = variables.has(Endpoint.ANTHROPIC_KEY) || variables.has("ANTHROPIC_AUTH_TOKEN");
        endpoint =
                Endpoint.anthropic(url.isBlank() ? Endpoint.ANTHROPIC : url, hasOwnKey ? null : Endpoint.ANTHROPIC_KEY);
    }

    private List<Path> files() {
        String sources = invocation.flag("--setting-sources").orElse("user,project,local");
        List<Path> files = new ArrayList<>();
        if (sources.contains("user")) {
            files.add(invocation.directory("CLAUDE_CONFIG_DIR", ".claude").resolve("settings.json"));
        }
        if (sources.contains("project")) {
            files.add(invocation.directory().resolve(".claude/settings.json"));
        }
        if (sources.contains("local")) {
            files.add(invocation.directory().resolve(".claude/settings.local.json"));
        }
        return files;
    }

    @Override
    public List<Endpoint> endpoints() {
        return List.of(endpoint);
    }

    @Override
    public Launch redirect(Function<Endpoint, String> proxied, Path files, @Nullable String recall) {
        String url = Endpoint.withoutVersion(proxied.apply(endpoint));
        Map<String, String> variables = Map.of(Endpoint.ANTHROPIC_URL, url);
        List<String> inserted = new ArrayList<>();
        if (recall != null && !invocation.command().contains("--strict-mcp-config")) {
            ObjectNode servers = Json.object();
            servers.putObject("mcpServers")
                    .putObject(RECALL)
                    .put("type", "http")
                    .put("url", recall);
            // Both options take any number of words, unless their value is joined to them.
            inserted.addAll(List.of("--mcp-config=" + servers, "--allowedTools=mcp__" + RECALL));
        }
        if (!settingsNameTheUrl) {
            return new Launch(variables, inserted, Set.of());
        }
        ObjectNode settings = inline.deepCopy();
        settings.withObjectProperty("env").put(Endpoint.ANTHROPIC_URL, url);
        Set<Integer> replaced = invocation.flags("--settings").stream()
                .flatMap(flag -> flag.positions().stream())
                .collect(Collectors.toSet());
        inserted.addAll(List.of("--settings", settings.toString()));
        return new Launch(variables, inserted, replaced);
    }
}
