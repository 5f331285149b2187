package io.compactor.topology.hosted;

import io.compactor.topology.internals.ReloadingLogin;
import io.compactor.topology.internals.ReloadingTls;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler;

/** Completes an operator's security properties with what Kafka's clients need beside them. */
public final class Credentials {
    private static final String OAUTH = "sasl.oauthbearer.";
    private static final String TOKEN_URL = OAUTH + "token.endpoint.url";

    private Credentials() {}

    /** The properties that make clients follow their files, and fetch OAuth tokens. An operator's own override them. */
    public static Map<String, Object> handlersFor(Map<String, String> config) {
        Map<String, Object> handlers = new HashMap<>();
        String mechanism = config.getOrDefault("sasl.mechanism", "");
        if (config.containsKey(ReloadingLogin.FILE) && mechanism.matches("PLAIN|SCRAM-.*")) {
            handlers.put("sasl.client.callback.handler.class", ReloadingLogin.class);
        }
        if (!ReloadingTls.filesIn(config).isEmpty()) {
            handlers.put("ssl.engine.factory.class", ReloadingTls.class);
        }
        if (mechanism.equals("OAUTHBEARER") && config.containsKey(TOKEN_URL)) {
            // Without it, a client ignores the URL and makes up an unsigned token.
            handlers.put("sasl.login.callback.handler.class", OAuthBearerLoginCallbackHandler.class);
        }
        return handlers;
    }

    /**
     * Kafka uses only the URLs and files that two properties of the JVM allow, to guard against settings from strangers.
     * These settings are the operator's, so they are allowed unless the operator has set such a list.
     */
    public static void allowOAuthSources(Map<String, String> config) {
        allow("urls", config, TOKEN_URL);
        allow(
                "files",
                config,
                OAUTH + "assertion.file",
                OAUTH + "assertion.private.key.file",
                OAUTH + "assertion.template.file");
    }

    private static void allow(String kind, Map<String, String> config, String... keys) {
        String sources = Stream.of(keys)
                .map(config::get)
                .filter(Objects::nonNull)
                .map(String::strip)
                .collect(Collectors.joining(","));
        if (!sources.isEmpty()) {
            System.getProperties().putIfAbsent("org.apache.kafka." + OAUTH + "allowed." + kind, sources);
        }
    }
}
