package io.compactor.proxy;

import io.compactor.http.server.ApiError;
import io.compactor.provider.ApiKey;
import io.compactor.provider.Forwarding;
import io.compactor.provider.net.Egress;
import io.javalin.http.Context;
import java.net.http.HttpRequest;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpField;

/** One configured provider, and how a client's request is addressed to it. */
record Upstream(String name, UpstreamSettings settings, Supplier<String> key, Egress egress) {
    /** These describe the bytes that the client sent, and would be wrong of other bytes. */
    private static final Pattern OF_THE_BYTES =
            Pattern.compile("(?i)content-(?:encoding|md5)|(?:content-|repr-)?digest");

    /** Throws {@link IllegalArgumentException} if the key is missing. */
    static Upstream of(String name, UpstreamSettings settings, Map<String, String> environment) {
        Egress egress = Egress.to(settings.baseUrl(), environment);
        try {
            return new Upstream(
                    name, settings, ApiKey.source(settings.apiKeyEnv(), settings.apiKeyFile(), environment), egress);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("upstreams." + name + "." + e.getMessage(), e);
        }
    }

    /** Throws {@link ApiError}. No header that holds one of the service's tokens is sent on. */
    HttpRequest request(
            Context from, Target target, Predicate<String> isToken, HttpRequest.BodyPublisher body, boolean rewritten) {
        String own = target.mayUseOurKey() ? ownKey() : "";
        try {
            HttpRequest.Builder request = egress.request(
                            Forwarding.target(settings.baseUrl(), target.path(), from.queryString()))
                    .method(target.method(), body);
            for (HttpField header :
                    ServletContextRequest.getServletContextRequest(from.req()).getHeaders()) {
                String name = header.getName();
                String value = Objects.requireNonNullElse(header.getValue(), "");
                boolean withheld = Forwarding.isLocal(name)
                        || isToken.test(Forwarding.secretIn(value))
                        || (!own.isEmpty() && Forwarding.isCredential(name))
                        || (rewritten && OF_THE_BYTES.matcher(name).matches());
                if (!withheld) {
                    request.header(name, value);
                }
            }
            if (!own.isEmpty()) {
                String usual = target.isAnthropic() ? "x-api-key" : "Authorization";
                Forwarding.setKey(request, Objects.requireNonNullElse(settings.authHeader(), usual), own);
            }
            return request.build();
        } catch (IllegalArgumentException e) {
            throw new ApiError(ApiError.Code.BAD_REQUEST, "the path, the query or a header cannot be sent on as it is");
        }
    }

    private String ownKey() {
        try {
            return key.get();
        } catch (IllegalArgumentException e) {
            throw ProxyError.NOT_CONFIGURED.because(
                    "the upstream's key is unusable: upstreams." + name + "." + e.getMessage());
        }
    }
}
