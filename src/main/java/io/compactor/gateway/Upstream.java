package io.compactor.gateway;

import static java.util.Objects.requireNonNullElse;

import io.compactor.gateway.wire.OpenAiError;
import io.compactor.provider.ForwardedBody;
import io.compactor.provider.Forwarding;
import io.compactor.provider.HttpClients;
import io.compactor.provider.UpstreamBody;
import io.compactor.provider.net.Egress;
import io.javalin.http.Context;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The server at {@code gateway.base_url}. Thread-safe. */
final class Upstream {
    private final URI baseUrl;
    private final GatewaySettings settings;
    private final Supplier<String> key;
    private final boolean bearerIsOurs;
    private final GatewayMetrics metrics;
    private final Egress egress;
    private final HttpClient http;

    /** {@code key} gives an empty string if none is configured. */
    Upstream(
            URI baseUrl,
            GatewaySettings settings,
            Supplier<String> key,
            Map<String, String> environment,
            boolean bearerIsOurs,
            GatewayMetrics metrics) {
        this.egress = Egress.to(baseUrl, environment);
        this.http = egress.configure(HttpClients.builder(Forwarding.CONNECT_TIMEOUT))
                .build();
        this.baseUrl = baseUrl;
        this.settings = settings;
        this.key = key;
        this.bearerIsOurs = bearerIsOurs;
        this.metrics = metrics;
    }

    static OpenAiError silent() {
        return new OpenAiError(504, "upstream_error", null, "The upstream was silent for gateway.timeout.", false);
    }

    /**
     * Returns the step that sends {@code body} and passes the answer on. That step holds nothing else of {@code call}'s
     * request, and the body only until it is sent.
     */
    Runnable forwarding(GatewayCall call, byte[] body, EventStream events, @Nullable Splice splice) {
        Exchange client = call.client();
        HttpRequest request = request(client.http(), ForwardedBody.of(body, call.release()));
        boolean streams = call.request().streams();
        return () -> events.reportingFailure(() -> relay(client, request, streams, events, splice));
    }

    /** However this ends, the call to the upstream ends with it. */
    private void relay(
            Exchange client, HttpRequest request, boolean streams, EventStream events, @Nullable Splice splice) {
        String outcome = "failed";
        try (UpstreamBody body = new UpstreamBody()) {
            HttpResponse<Flow.Publisher<List<ByteBuffer>>> answer =
                    client.await(http.sendAsync(request, HttpResponse.BodyHandlers.ofPublisher()), settings.timeout());
            answer.body().subscribe(body);
            Map<String, List<String>> headers = Forwarding.answerHeaders(answer.headers());
            boolean isStream = answer.headers()
                    .firstValue("Content-Type")
                    .map(type -> type.toLowerCase(Locale.ROOT).startsWith("text/event-stream"))
                    .orElse(streams);
            new Relay(client, body, settings.timeout(), events, splice).run(answer.statusCode(), headers, isStream);
            outcome = answer.statusCode() / 100 + "xx";
        } catch (TimeoutException e) {
            throw silent();
        } catch (ExecutionException e) {
            String cause = requireNonNullElse(e.getCause(), e).getClass().getSimpleName();
            throw OpenAiError.upstream(
                    "The upstream at gateway.base_url did not answer" + egress.via(baseUrl) + " (" + cause + ").");
        } catch (Exchange.ClientLeft e) {
            outcome = "abandoned";
            throw e;
        } finally {
            metrics.upstream(outcome);
        }
    }

    /** A client's credentials pass only if they cannot be ours and we have no key of our own. */
    private HttpRequest request(Context from, HttpRequest.BodyPublisher body) {
        String own = ownKey();
        String bearer = Forwarding.secretIn(requireNonNullElse(from.header("Authorization"), ""));
        try {
            HttpRequest.Builder request = egress.request(Forwarding.target(baseUrl, "responses", from.queryString()))
                    .POST(body);
            from.headerMap().forEach((name, value) -> {
                boolean withheld = Forwarding.isCredential(name)
                        ? bearerIsOurs || !own.isEmpty()
                        : Forwarding.isLocal(name) || (bearerIsOurs && value.contains(bearer));
                if (!withheld) {
                    request.header(name, value);
                }
            });
            if (!own.isEmpty()) {
                Forwarding.setKey(request, settings.authHeader(), own);
            }
            return request.setHeader("Content-Type", "application/json").build();
        } catch (IllegalArgumentException e) {
            throw OpenAiError.invalid("bad_request", null, "The query or a header cannot be sent on as it is.");
        }
    }

    private String ownKey() {
        try {
            return key.get();
        } catch (IllegalArgumentException e) {
            throw OpenAiError.notConfigured("The upstream's key is unusable: gateway." + e.getMessage());
        }
    }
}
