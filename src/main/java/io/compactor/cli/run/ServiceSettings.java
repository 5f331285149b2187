package io.compactor.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.CommandFailure;
import io.compactor.cli.Configuration;
import io.compactor.cli.run.agent.Endpoint;
import io.compactor.cli.run.agent.Invocation;
import io.compactor.provider.BaseUrl;
import java.net.URI;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The configuration of the service that a run needs. It names the variables that hold keys, and holds none. */
final class ServiceSettings {
    private static final List<String> LEVELS =
            List.of("trigger_percent", "target_percent", "emergency_percent", "compact_threshold");

    private final Invocation invocation;
    private final boolean observes;
    private final boolean hasOwnSummarizer;
    private final ObjectNode tree;

    ServiceSettings(Configuration given, Invocation invocation, List<Endpoint> endpoints, boolean observes) {
        this.invocation = invocation;
        this.observes = observes;
        hasOwnSummarizer = given.isSet("summarizers.default") || given.isSet("policy.summarizer");
        tree = given.tree().retain("policy", "limits", "summarizers", "worker", "log", "erase_within", "ca_file");
        if (LEVELS.stream().noneMatch(level -> given.isSet("policy." + level))) {
            // An agent compacts by itself when the last usage and its new tool results come near the limit.
            tree.withObjectProperty("policy").put("trigger_percent", 65).put("emergency_percent", 85);
        }
        Map<String, Endpoint> upstreams = new TreeMap<>();
        // Every service has the standard providers, so that different agents can share one.
        Endpoint.standard(invocation).stream()
                .filter(ServiceSettings::isUsable)
                .forEach(endpoint -> upstreams.put(nameOf(endpoint), endpoint));
        for (Endpoint endpoint : endpoints) {
            if (!isUsable(endpoint)) {
                throw CommandFailure.badSetting(
                        "the agent's base URL must be an http or https URL without a password or a query");
            }
            upstreams.put(nameOf(endpoint), endpoint);
        }
        upstreams.forEach(this::add);
        Configuration.of(tree, invocation.environment());
    }

    private static boolean isUsable(Endpoint endpoint) {
        try {
            return BaseUrl.parse(endpoint.baseUrl()).getRawQuery() == null;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private void add(String name, Endpoint endpoint) {
        ObjectNode upstream = tree.withObjectProperty("upstreams")
                .putObject(name)
                .put("base_url", endpoint.baseUrl())
                .put("observe", observes);
        if (summarizes(endpoint)) {
            upstream.putObject("policy").put("summarizer", name);
            tree.withObjectProperty("summarizers")
                    .putObject(name)
                    .put("api", endpoint.api().wireName())
                    .put("base_url", endpoint.baseUrl())
                    .put("api_key_env", endpoint.keyVariable());
        }
    }

    /** A key goes only to the URL that the agent itself sends it to. */
    private boolean summarizes(Endpoint endpoint) {
        return !observes && !hasOwnSummarizer && !keyOf(endpoint).isEmpty();
    }

    private String keyOf(Endpoint endpoint) {
        String variable = endpoint.keyVariable();
        return variable != null && invocation.variable(variable).isPresent() ? variable : "";
    }

    /** The name of the endpoint's upstream, and of its summarizer. */
    String nameOf(Endpoint endpoint) {
        return endpoint.api().wireName() + "-" + digest(endpoint.baseUrl() + " " + keyOf(endpoint), 3);
    }

    /** Differs when a setting or a summarizer's key does, so that no run pays with another's key. */
    String fingerprint() {
        return digest(
                tree.findValuesAsText("api_key_env").stream()
                        .map(variable -> invocation.variable(variable).orElse(""))
                        .collect(Collectors.joining("\0", tree + "\0", "")),
                6);
    }

    ObjectNode tree() {
        return tree.deepCopy();
    }

    /** One sentence on who writes the summaries for these endpoints. */
    String describe(Collection<Endpoint> endpoints) {
        if (observes) {
            return "Observing: every request goes on untouched.";
        }
        if (hasOwnSummarizer) {
            return "The configured summarizer writes the summaries.";
        }
        String writers = endpoints.stream()
                .filter(this::summarizes)
                .map(endpoint -> URI.create(endpoint.baseUrl()).getHost() + " (with " + endpoint.keyVariable() + ")")
                .distinct()
                .collect(Collectors.joining(" or "));
        if (writers.isEmpty()) {
            return "No API key is in the environment, so code will write the summaries.";
        }
        return "The agent's model at " + writers + " writes the summaries"
                + (endpoints.stream().allMatch(this::summarizes) ? "." : "; for other providers, code will.");
    }

    private static String digest(String text, int bytes) {
        try {
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)), 0, bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
