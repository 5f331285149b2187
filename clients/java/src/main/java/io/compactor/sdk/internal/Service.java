package io.compactor.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.sdk.CompactorException;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Calls of the service, and the pauses between tries. Thread-safe. */
public final class Service {
    static final System.Logger LOG = System.getLogger("io.compactor.sdk");
    static final String CANCELLED = "cancelled";

    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 3_000;

    private final HttpClient http;
    private final String url;
    private final @Nullable String token;
    private final Duration timeout;
    private final Duration retryFor;

    public Service(HttpClient http, String url, @Nullable String token, Duration timeout, Duration retryFor) {
        this.http = http;
        this.url = url;
        this.token = token;
        this.timeout = timeout;
        this.retryFor = retryFor;
    }

    public static String pathOf(String session) {
        // A URL loses these segments, and would then name another route.
        if (Set.of("", ".", "..").contains(session) || !UTF_8.newEncoder().canEncode(session)) {
            throw CompactorException.of(400, "invalid_session_id", "a URL cannot name the session '" + session + "'");
        }
        return "/v1/sessions/" + encoded(session);
    }

    public static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("%7E", "~");
    }

    /** Repeats the call while the service is unavailable, so a write needs an event id. */
    public ObjectNode call(String target, @Nullable JsonNode body, Duration extraWait) {
        byte[] bytes = body == null ? null : Json.bytes(body);
        Tries tries = new Tries(() -> false);
        while (true) {
            try {
                return tries.once(target, bytes, timeout.plus(extraWait));
            } catch (CompactorException.Unavailable error) {
                tries.pause(error);
            }
        }
    }

    Tries tries(BooleanSupplier cancelled) {
        return new Tries(cancelled);
    }

    /** The tries of one call. */
    final class Tries {
        private final long began = System.nanoTime();
        private final BooleanSupplier cancelled;
        private long pauseMillis = FIRST_PAUSE_MILLIS;
        private long askedMillis = -1;

        private Tries(BooleanSupplier cancelled) {
            this.cancelled = cancelled;
        }

        ObjectNode once(String target, byte[] body) {
            return once(target, body, timeout);
        }

        ObjectNode once(String target, byte @Nullable [] body, Duration wait) {
            URI uri = URI.create(url + target);
            HttpRequest.Builder request = HttpRequest.newBuilder(uri).header("Content-Type", "application/json");
            if (body != null) {
                request.POST(HttpRequest.BodyPublishers.ofByteArray(body));
            }
            if (token != null) {
                request.header("Authorization", "Bearer " + token);
            }
            askedMillis = -1;
            HttpResponse<byte[]> response = exchange(request.build(), wait);
            int status = response.statusCode();
            JsonNode answer = Json.parse(response.body());
            if (status / 100 == 2 && answer instanceof ObjectNode object) {
                return object;
            }
            askedMillis = response.headers()
                    .firstValue("Retry-After")
                    .filter(seconds -> seconds.matches("[0-9]{1,6}"))
                    .map(seconds -> 1000 * Long.parseLong(seconds))
                    .orElse(-1L);
            throw CompactorException.of(
                    status,
                    answer.at("/error/code").asText("unexpected_answer"),
                    answer.at("/error/message")
                            .asText(placeOf(uri) + " answered " + status + ", and not as the service does"));
        }

        /** A request's own timeout would end with the headers. */
        private HttpResponse<byte[]> exchange(HttpRequest request, Duration wait) {
            CompletableFuture<HttpResponse<byte[]>> answer =
                    http.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray());
            String place = placeOf(request.uri());
            try {
                return answer.get(wait.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                throw unanswered("timeout", place + " did not answer in time", e);
            } catch (ExecutionException e) {
                String code = e.getCause() instanceof HttpTimeoutException ? "timeout" : "unreachable";
                throw unanswered(code, place + " cannot be reached: " + e.getCause(), e.getCause());
            } catch (InterruptedException e) {
                throw interrupted(e);
            } finally {
                answer.cancel(true);
            }
        }

        /** Throws the error once the time is up. */
        void pause(CompactorException error) {
            long left = retryFor.minusNanos(System.nanoTime() - began).toMillis();
            if (left <= 0 || error.code().equals(CANCELLED)) {
                throw error;
            }
            if (pauseMillis == FIRST_PAUSE_MILLIS) {
                LOG.log(
                        Level.WARNING,
                        "Context Compactor: {0}. Trying again for up to {1} s",
                        error.getMessage(),
                        left / 1000);
            }
            long wanted = askedMillis < 0 ? pauseMillis : Math.max(askedMillis, FIRST_PAUSE_MILLIS);
            pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
            try {
                Thread.sleep(Math.min(left, wanted + ThreadLocalRandom.current().nextLong(wanted / 4)));
            } catch (InterruptedException e) {
                throw interrupted(e);
            }
            if (cancelled.getAsBoolean()) {
                throw unanswered(CANCELLED, "the call was cancelled while it waited for the service", error);
            }
        }
    }

    private static String placeOf(URI uri) {
        return uri.getHost() + (uri.getPort() < 0 ? "" : ":" + uri.getPort());
    }

    private static CompactorException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return unanswered(CANCELLED, "the thread was interrupted while it waited for the service", cause);
    }

    private static CompactorException unanswered(String code, String reason, @Nullable Throwable cause) {
        CompactorException error = CompactorException.of(0, code, reason);
        error.initCause(cause);
        return error;
    }
}
