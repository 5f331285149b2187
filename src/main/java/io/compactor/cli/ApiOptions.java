package io.compactor.cli;

import io.compactor.provider.HttpClients;
import io.compactor.provider.net.Authorities;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where a running service is. No flag takes the token itself, since other users can see flags. */
final class ApiOptions {
    private static final String DEV_URL = "http://127.0.0.1:8080";

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "Any instance (default: $COMPACTOR_URL, or " + DEV_URL + ").")
    private @Nullable String url;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            description = "Holds the bearer token (default: the value of $COMPACTOR_TOKEN).")
    private @Nullable Path tokenFile;

    @Option(
            names = "--ca-file",
            paramLabel = "FILE",
            description = "Holds a private certificate authority, as PEM (default: $COMPACTOR_CA_FILE).")
    private @Nullable String caFile;

    ApiClient client() {
        String token = token();
        if (!token.matches("[ -~]*")) {
            throw CommandFailure.badSetting("the token must be one line of ASCII");
        }
        Map<String, String> environment = caFile != null ? Map.of(Authorities.VARIABLE, caFile) : System.getenv();
        HttpClient.Builder http = HttpClients.builder(Duration.ofSeconds(10));
        try {
            return new ApiClient(Authorities.trust(environment, http).build(), base(), token);
        } catch (IllegalArgumentException e) {
            throw CommandFailure.badSetting(String.valueOf(e.getMessage()));
        }
    }

    private URI base() {
        String given = url != null ? url : System.getenv().getOrDefault("COMPACTOR_URL", "");
        String base = given.isEmpty() ? DEV_URL : given.replaceFirst("/+$", "");
        try {
            URI uri = URI.create(base.contains("://") ? base : "http://" + base);
            boolean plain = uri.getUserInfo() == null && uri.getQuery() == null && uri.getFragment() == null;
            if (plain
                    && uri.getHost() != null
                    && uri.getPort() <= 65_535
                    && uri.toString().matches("https?:.*")) {
                return uri;
            }
        } catch (IllegalArgumentException malformed) {
            // Reported below, like any other URL that cannot be used.
        }
        throw CommandFailure.badSetting("--url must look like " + DEV_URL);
    }

    private String token() {
        if (tokenFile == null) {
            return System.getenv().getOrDefault("COMPACTOR_TOKEN", "").strip();
        }
        try {
            return Json.text(Files.readAllBytes(tokenFile)).strip();
        } catch (IOException e) {
            throw CommandFailure.badSetting("--token-file cannot read " + tokenFile);
        }
    }
}
