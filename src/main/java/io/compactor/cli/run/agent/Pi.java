package io.compactor.cli.run.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.CommandFailure;
import io.compactor.provider.Api;
import io.compactor.transcript.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** pi's models come from its catalog, {@code models.json} and extensions, so pi is asked. An extension redirects them. */
final class Pi implements Agent {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{?(\\w+)}?");
    private static final Map<String, Api> APIS = Map.of(
            "anthropic-messages", Api.ANTHROPIC, "openai-completions", Api.CHAT, "openai-responses", Api.RESPONSES);

    private final Map<String, Endpoint> byUrl = new TreeMap<>();

    private final boolean hasMcp;

    Pi(Invocation invocation) {
        hasMcp = Collections.disjoint(invocation.command(), List.of("--no-mcp", "--no-extensions", "-ne"));
        Path home = invocation
                .flag("--agent-dir")
                .map(invocation.directory()::resolve)
                .orElseGet(() -> invocation.directory("PI_CODING_AGENT_DIR", ".pi/agent"));
        JsonNode configured = SettingsFiles.read(SettingsFiles.JSON, List.of(home.resolve("models.json")));
        for (JsonNode model : models(invocation, home)) {
            Api api = APIS.get(model.path("api").asText());
            String url = model.path("baseUrl").asText();
            if (api != null && !url.isBlank() && !url.contains("{")) {
                String key = keyVariable(model.path("provider").asText(), configured);
                Endpoint endpoint = api == Api.ANTHROPIC ? Endpoint.anthropic(url, key) : new Endpoint(url, api, key);
                byUrl.putIfAbsent(endpoint.baseUrl() + pathOf(api), endpoint);
            }
        }
    }

    private static String pathOf(Api api) {
        return api == Api.ANTHROPIC ? "/messages" : api == Api.CHAT ? "/chat/completions" : "/responses";
    }

    private static @Nullable String keyVariable(String provider, JsonNode configured) {
        JsonNode key = configured.path("providers").path(provider).path("apiKey");
        if (key.isMissingNode()) {
            return provider.toUpperCase(Locale.ROOT).replaceAll("\\W", "_") + "_API_KEY";
        }
        Matcher named = VARIABLE.matcher(key.asText());
        return named.matches() ? named.group(1) : null;
    }

    /** The models that it has credentials for. */
    private static JsonNode models(Invocation invocation, Path home) {
        ProcessBuilder builder = new ProcessBuilder(
                        invocation.command().get(0), "--mode", "rpc", "--no-session", "--no-mcp", "--offline")
                .directory(invocation.directory().toFile())
                .redirectError(Redirect.DISCARD);
        builder.environment().put("PI_CODING_AGENT_DIR", home.toString());
        try {
            Process pi = builder.start();
            pi.onExit().orTimeout(1, TimeUnit.MINUTES).exceptionally(late -> pi.destroyForcibly());
            try (BufferedReader answers = pi.inputReader(UTF_8);
                    var questions = pi.outputWriter(UTF_8)) {
                questions.append("{\"type\": \"get_available_models\"}\n").flush();
                return answers.lines()
                        .flatMap(line -> Json.objectIn(line).stream())
                        .filter(answer -> answer.path("command").asText().equals("get_available_models"))
                        .findFirst()
                        .orElseThrow(() -> new IOException("`pi --mode rpc` gave no answer"))
                        .at("/data/models");
            }
        } catch (IOException e) {
            throw new CommandFailure("cannot ask pi for its models: " + e.getMessage(), e);
        }
    }

    @Override
    public List<Endpoint> endpoints() {
        return List.copyOf(byUrl.values());
    }

    @Override
    public Launch redirect(Function<Endpoint, String> proxied, Path files, @Nullable String recall) {
        ObjectNode redirects = Json.object();
        byUrl.forEach((url, endpoint) -> redirects.put(url, proxied.apply(endpoint) + pathOf(endpoint.api())));
        Path extension = files.resolve("compactor.js");
        try (InputStream source = Pi.class.getResourceAsStream("pi-extension.js")) {
            // Another run's pi may be reading the file.
            Path written = Files.write(Files.createTempFile(files, "", ".tmp"), source.readAllBytes());
            Files.move(written, extension, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new CommandFailure("cannot write " + extension + ": " + e.getMessage(), e);
        }
        return new Launch(
                        Map.of("PI_COMPACTOR_REDIRECTS", redirects.toString()),
                        List.of("--extension", extension.toString()),
                        Set.of())
                .with("PI_COMPACTOR_MCP_URL", hasMcp ? recall : null);
    }
}
