package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Durations;
import io.compactor.records.Refusal;
import io.compactor.session.Caller;
import io.compactor.session.Receipt;
import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import io.compactor.topology.Traceparent;
import io.compactor.transcript.Json;
import io.javalin.http.Context;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The sessions that the gateway keeps for one caller, wherever they live. They lie under a reserved prefix inside the
 * caller's tenant. Another instance is asked through the session API, with the caller's own token. Every method blocks,
 * rides out a moving partition for a while, and then throws {@link OpenAiError}.
 */
final class SessionAccess {
    private static final String RESERVED = "~gateway/";
    private static final Duration ONE_TRY = Duration.ofSeconds(15);
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final long RETRY_MILLIS = 200;
    private static final int PAGE = 100;

    private final Sessions sessions;
    private final Supplier<HttpClient> peers;
    private final String tenant;
    private final @Nullable String authorization;
    private final @Nullable String traceparent;

    @FunctionalInterface
    private interface Attempt<T> {
        T run() throws IOException, ExecutionException, InterruptedException;
    }

    SessionAccess(Sessions sessions, Supplier<HttpClient> peers, Caller caller, Context http) {
        this.sessions = sessions;
        this.peers = peers;
        this.tenant = caller.prefix();
        this.authorization = http.header("Authorization");
        this.traceparent = Traceparent.validated(http.header("traceparent"));
    }

    /** The policy of a session that compacts only when told to, and expires. */
    static ObjectNode passivePolicy(Duration lifetime) {
        return Json.object()
                .put("context_window", 100_000_000)
                .putNull("compact_threshold")
                .put("auto_compact", false)
                .putNull("publish_when_idle")
                .put("expire_when_idle", Durations.format(lifetime));
    }

    String idOf(String name) {
        return tenant + RESERVED + name;
    }

    /** Returns once the event is durable. It must have an {@code event_id}, since it may be sent again. */
    void submit(String name, Map<String, Object> event) {
        String id = idOf(name);
        byte[] json = Json.bytes(event);
        Optional<String> refusal = patiently(PATIENCE, () -> {
            Optional<URI> owner = sessions.ownerOf(id);
            if (owner.isPresent()) {
                HttpResponse<byte[]> answer = ask(
                        request(owner.get(), id, "events", ONE_TRY).POST(HttpRequest.BodyPublishers.ofByteArray(json)));
                return Optional.of(answer)
                        .filter(sent -> sent.statusCode() != 200)
                        .map(SessionAccess::reason);
            }
            Receipt receipt = sessions.submit(id, json, traceparent, ONE_TRY).get();
            return Optional.ofNullable(receipt.refusal()).map(Refusal::reason);
        });
        if (refusal.isPresent()) {
            throw new OpenAiError(500, "internal_error", null, "The session store refused: " + refusal.get(), true);
        }
    }

    /** A page of the originals, as the session API gives it; missing if there is no such session. */
    JsonNode items(String name, long after) {
        String id = idOf(name);
        String path = "items?limit=" + PAGE + "&after=" + after;
        return patiently(PATIENCE, () -> read(id, path, ONE_TRY, state -> state.items(id, after, PAGE, false)));
    }

    /** The first page of the checkpoints, likewise, but with one short try. */
    JsonNode checkpoints(String name) {
        String id = idOf(name);
        String path = "checkpoints?limit=" + PAGE;
        return patiently(
                Duration.ZERO,
                () -> read(id, path, Duration.ofSeconds(2), state -> state.checkpoints(id, null, PAGE, false)));
    }

    private JsonNode read(String id, String path, Duration timeout, Function<SessionReader, Optional<?>> query)
            throws IOException, InterruptedException {
        Optional<URI> owner = sessions.ownerOf(id);
        if (owner.isEmpty()) {
            return sessions.read(id, query)
                    .map(page -> Json.tree(Json.bytes(page)))
                    .orElse(MissingNode.getInstance());
        }
        HttpResponse<byte[]> answer = ask(request(owner.get(), id, path, timeout));
        return switch (answer.statusCode()) {
            case 200 -> Json.tree(answer.body());
            case 404 -> MissingNode.getInstance();
            default -> throw new IOException("another instance answered " + answer.statusCode());
        };
    }

    private HttpRequest.Builder request(URI owner, String id, String path, Duration timeout) {
        String segment = URLEncoder.encode(id, UTF_8).replace("+", "%20");
        HttpRequest.Builder request = HttpRequest.newBuilder(owner.resolve("/v1/sessions/" + segment + "/" + path))
                .timeout(timeout);
        if (authorization != null) {
            request.header("Authorization", authorization);
        }
        return traceparent == null ? request : request.header("traceparent", traceparent);
    }

    private HttpResponse<byte[]> ask(HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpResponse<byte[]> answer = peers.get().send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        if (answer.statusCode() == 429 || answer.statusCode() > 500) {
            throw new IOException("another instance answered " + answer.statusCode());
        }
        return answer;
    }

    private static String reason(HttpResponse<byte[]> answer) {
        return Json.objectIn(new String(answer.body(), UTF_8))
                .map(body -> body.at("/error/message").asText())
                .orElse("status " + answer.statusCode());
    }

    private static <T> T patiently(Duration patience, Attempt<T> attempt) {
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            while (true) {
                try {
                    return attempt.run();
                } catch (IOException | ExecutionException | Sessions.Unavailable e) {
                    if (System.nanoTime() - deadline >= 0) {
                        throw unavailable();
                    }
                    Thread.sleep(RETRY_MILLIS);
                }
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw unavailable();
        }
    }

    private static OpenAiError unavailable() {
        return new OpenAiError(503, "unavailable", null, "The session store cannot be reached just now.", false);
    }
}
