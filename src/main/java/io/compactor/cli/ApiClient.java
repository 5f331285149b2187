package io.compactor.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.http.PercentEncoding;
import io.compactor.transcript.Json;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Reads from a running service's HTTP API. Every failure is a {@link CommandFailure}. */
final class ApiClient {
    private static final int TRIES = 5;
    private static final Executor AFTER_A_SECOND = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS);

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(Duration.ofSeconds(10))
            .build();
    private final URI base;
    private final String token;

    /** {@code token} may be empty. */
    ApiClient(URI base, String token) {
        this.base = base;
        this.token = token;
    }

    JsonNode get(String target) {
        return Json.objectIn(text(target)).orElseThrow();
    }

    /** Offers each row of a paged list until {@code more} declines. {@code target} has a query already. */
    void eachRow(String target, String cursor, Predicate<JsonNode> more) {
        String after = "";
        for (boolean hasMore = true; hasMore; ) {
            JsonNode page = get(target + after);
            for (JsonNode row : page.path("data")) {
                if (!more.test(row)) {
                    return;
                }
                after = "&after=" + PercentEncoding.encode(row.path(cursor).asText());
            }
            hasMore = page.path("has_more").asBoolean();
        }
    }

    /** A JSON object, as the service wrote it. */
    String text(String target) {
        HttpResponse<String> response = send(target);
        JsonNode answer = Json.objectIn(response.body()).orElse(null);
        if (answer != null && response.statusCode() == 200) {
            return response.body();
        }
        if (answer == null || !answer.at("/error/message").isTextual()) {
            throw new CommandFailure(
                    base + " answered " + response.statusCode() + ", but not as Context Compactor does");
        }
        String advice = response.statusCode() == 401 ? "; set COMPACTOR_TOKEN or --token-file" : "";
        throw new CommandFailure(Terminal.line(answer.at("/error/message").asText()) + advice);
    }

    private HttpResponse<String> send(String target) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(base + target)).timeout(Duration.ofSeconds(60));
        if (!token.isEmpty()) {
            request.header("Authorization", "Bearer " + token);
        }
        try {
            return send(request.build(), TRIES).join();
        } catch (CompletionException e) {
            String cause =
                    Objects.toString(Objects.requireNonNullElse(e.getCause(), e).getMessage(), "no connection");
            throw new CommandFailure(
                    "cannot reach the service at " + base + " (" + Terminal.line(cause) + "); is it running? See --url",
                    e);
        }
    }

    /** Asks again while a partition moves or the instance is busy. */
    private CompletableFuture<HttpResponse<String>> send(HttpRequest request, int tries) {
        return http.sendAsync(request, HttpResponse.BodyHandlers.ofString(UTF_8))
                .thenCompose(response -> tries > 1 && (response.statusCode() == 503 || response.statusCode() == 429)
                        ? CompletableFuture.completedFuture(request)
                                .thenComposeAsync(again -> send(again, tries - 1), AFTER_A_SECOND)
                        : CompletableFuture.completedFuture(response));
    }
}
