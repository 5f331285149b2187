package io.compactor.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.client.HttpSessions;
import io.compactor.concurrent.Futures;
import io.compactor.session.Sessions;
import io.compactor.transcript.RawJson;
import java.net.ProtocolException;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Predicate;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Reads from a running service's HTTP API. Every failure is a {@link CommandFailure}. */
final class ApiClient {
    private static final Duration PAUSE = Duration.ofSeconds(1);
    private static final Duration PATIENCE = Duration.ofSeconds(4);

    private final URI base;
    private final HttpSessions sessions;

    /** {@code token} may be empty. */
    ApiClient(HttpClient http, URI base, String token) {
        this.base = base;
        this.sessions = new HttpSessions(
                http,
                base,
                token.isEmpty() ? Map.of() : Map.of("Authorization", "Bearer " + token),
                Duration.ofSeconds(60),
                outcome -> {});
    }

    /** Offers each row of a paged list until {@code more} declines. {@code target} is given the last row's cursor. */
    void eachRow(Function<@Nullable String, String> target, String cursor, Predicate<JsonNode> more) {
        String after = null;
        for (boolean hasMore = true; hasMore; ) {
            JsonNode page = get(target.apply(after)).tree();
            for (JsonNode row : page.path("data")) {
                if (!more.test(row)) {
                    return;
                }
                after = row.path(cursor).asText();
            }
            hasMore = page.path("has_more").asBoolean();
        }
    }

    /** A JSON object, as the service wrote it. Asks again while a partition moves or the instance is busy. */
    RawJson get(String target) {
        try {
            return Futures.retrying(
                            () -> sessions.json(target),
                            failure -> failure instanceof Sessions.Unavailable && failure.getCause() == null,
                            PAUSE,
                            PATIENCE)
                    .join();
        } catch (CompletionException e) {
            Throwable failure = Futures.causeOf(e);
            if (failure.getCause() != null) {
                String cause = Terminal.line(Objects.toString(failure.getCause().getMessage(), "no connection"));
                String advice = failure.getCause() instanceof SSLException
                        ? "see --url and --ca-file"
                        : failure.getCause() instanceof ProtocolException
                                ? "if it serves TLS, start --url with https://"
                                : "is it running? See --url";
                throw new CommandFailure("cannot reach the service at " + base + " (" + cause + "); " + advice, e);
            }
            boolean badToken = failure instanceof HttpSessions.Failed failed && failed.status == 401;
            throw new CommandFailure(Terminal.line(String.valueOf(failure.getMessage()))
                    + (badToken ? "; set COMPACTOR_TOKEN or --token-file" : ""));
        }
    }
}
