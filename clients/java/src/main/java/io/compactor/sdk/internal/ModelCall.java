package io.compactor.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.sdk.CompactorException;
import io.compactor.sdk.Format;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.net.URLDecoder;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One call of a model: prepared, sent, and sent again if that may help. It blocks its thread. */
public record ModelCall(Preparer preparer, Terms terms, Format format) {
    public static final String SESSION_HEADER = "Compactor-Session";

    /** For clients whose callers must not block. */
    public static final Executor THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "compactor-call");
        thread.setDaemon(true);
        return thread;
    });

    private static final Map<String, Format> ROUTES =
            Map.of("/messages", Format.ANTHROPIC, "/chat/completions", Format.CHAT, "/responses", Format.RESPONSES);
    private static final AtomicBoolean HAS_WARNED = new AtomicBoolean();

    /** Sends the caller's request with this body. */
    @FunctionalInterface
    public interface Provider<R> {
        Reply<R> send(byte[] body) throws IOException;
    }

    /** Empty unless the route is one that calls a model. {@code named} is the request's {@link #SESSION_HEADER}. */
    public static Optional<ModelCall> of(
            Preparer preparer, Terms terms, String method, String path, @Nullable String named) {
        return ROUTES.entrySet().stream()
                .filter(route -> method.equals("POST") && path.endsWith(route.getKey()))
                .findFirst()
                .map(route -> new ModelCall(
                        preparer,
                        named == null || named.isEmpty()
                                ? terms
                                : new Terms(decoded(named), terms.policy(), terms.metadata()),
                        route.getValue()));
    }

    /** A percent sign that starts no escape stands for itself. */
    private static String decoded(String header) {
        return URLDecoder.decode(header.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25"), UTF_8);
    }

    /** Our headers never reach the provider. */
    public static boolean isOurs(String header) {
        return header.toLowerCase(Locale.ROOT).startsWith("compactor-");
    }

    /** The body may change, and the answer must be readable, so the HTTP client settles these anew. */
    public static boolean isSettledAnew(String header) {
        return header.equalsIgnoreCase("Content-Length") || header.equalsIgnoreCase("Accept-Encoding");
    }

    public <R> Reply<R> send(byte[] content, Provider<R> provider, BooleanSupplier cancelled) throws IOException {
        Optional<Body> body = historyIn(content);
        if (body.isEmpty()) {
            return provider.send(content);
        }
        try {
            return send(body.get(), content, provider, cancelled);
        } catch (CompactorException error) {
            if (error.code().equals(Service.CANCELLED)) {
                throw new InterruptedIOException(error.getMessage());
            }
            return refusal(error);
        }
    }

    private Optional<Body> historyIn(byte[] content) {
        JsonNode request = Json.parse(content);
        JsonNode items = request.path(Body.listName(format));
        if (Json.isGiven(request.path("previous_response_id"))
                || Json.isGiven(request.path("conversation"))
                || Json.elements(items)
                        .anyMatch(item -> item.path("type").asText().equals("item_reference"))) {
            if (!HAS_WARNED.getAndSet(true)) {
                Service.LOG.log(
                        Level.WARNING,
                        "Context Compactor: calls that refer to history at the provider are not compacted");
            }
            return Optional.empty();
        }
        return items.has(0) ? Optional.of(Body.of(format, request)) : Optional.empty();
    }

    private <R> Reply<R> send(Body body, byte[] content, Provider<R> provider, BooleanSupplier cancelled)
            throws IOException {
        Preparer.Prepared prepared = preparer.prepare(body, terms, null, cancelled);
        // Each kind of refusal gets one more try. The caller gets the refusal if the request cannot be changed.
        boolean mayCut = true;
        boolean mayDropThinking = true;
        while (true) {
            Preparer.Prepared sent = prepared;
            Reply<R> reply = provider.send(
                    sent.body().sameAs(body) ? content : Json.bytes(sent.body().written()));
            Answer answer = new Answer(reply, usage -> preparer.report(sent, usage));
            try {
                JsonNode said = answer.opening();
                Optional<JsonNode> overflow =
                        said.isMissingNode() ? Optional.empty() : Overflows.in(reply.status(), said);
                if (mayCut && overflow.isPresent()) {
                    mayCut = false;
                    prepared = preparer.prepare(body, terms, overflow.get(), cancelled);
                } else if (mayDropThinking && RefusedThinking.isStatedIn(reply.status(), said)) {
                    mayDropThinking = false;
                    prepared = preparer.withoutThinking(sent);
                }
            } catch (RuntimeException e) {
                answer.close();
                throw e;
            }
            if (prepared.body().sameAs(sent.body())) {
                String session = sent.session();
                Map<String, String> headers =
                        session == null ? Map.of() : Map.of(SESSION_HEADER, Service.encoded(session));
                return new Reply<>(reply.original(), reply.status(), reply.contentType(), answer, headers);
            }
            answer.close();
        }
    }

    /** SDKs report an exception as a connection error and try again, but show the message of a response. */
    private static <R> Reply<R> refusal(CompactorException error) {
        ObjectNode said = Json.object().put("type", "error");
        said.putObject("error")
                .put("type", error.code())
                .put("code", error.code())
                .put("message", "Context Compactor: " + error.getMessage());
        int status = error.status().orElse(0);
        return new Reply<>(
                null,
                status >= 400 && !Preparer.isOutage(error) ? status : 503,
                "application/json",
                new ByteArrayInputStream(Json.bytes(said)),
                Map.of("Content-Type", "application/json", "x-should-retry", "false"));
    }
}
