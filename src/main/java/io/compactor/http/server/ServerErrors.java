package io.compactor.http.server;

import io.compactor.Internal;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Locale;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives the API's error body to what Jetty and Javalin refuse before any route sees it. */
@Internal
public final class ServerErrors implements Request.Handler {
    private static final Logger LOG = LoggerFactory.getLogger(ServerErrors.class);

    private final HttpMetrics metrics;

    public ServerErrors(HttpMetrics metrics) {
        this.metrics = metrics;
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback) {
        metrics.unrouted(response.getStatus());
        response.getHeaders().put(HttpHeader.CONTENT_TYPE, Reply.JSON);
        if (response.getStatus() == HttpStatus.SERVICE_UNAVAILABLE_503) {
            response.getHeaders().put(HttpHeader.RETRY_AFTER, "1");
        }
        response.write(true, ByteBuffer.wrap(of(response.getStatus()).reply().body()), callback);
        return true;
    }

    /** Never throws: Javalin would hand that exception back to this method, for ever. */
    public void handle(Exception failure, Context http) {
        try {
            if (!http.res().isCommitted()) {
                answer(failure, http);
            } else {
                LOG.debug("A request failed after its answer had begun", failure);
            }
        } catch (IOException | RuntimeException gone) {
            LOG.debug("A client left before its answer");
        }
    }

    private void answer(Exception failure, Context http) throws IOException {
        int status = HttpStatus.INTERNAL_SERVER_ERROR_500;
        if (failure instanceof HttpResponseException refused) {
            status = refused.getStatus();
            if (status == HttpStatus.METHOD_NOT_ALLOWED_405) {
                refused.getDetails().values().forEach(methods -> http.header("Allow", methods));
            }
        } else {
            LOG.error("A request failed", failure);
        }
        metrics.unrouted(status);
        of(status).reply().writeTo(http.res());
        if (!http.req().isAsyncStarted()) {
            http.future(RequestBody.of(http)::discardRest);
        }
    }

    private static ApiError of(int status) {
        String phrase = HttpStatus.getMessage(status).toLowerCase(Locale.ROOT);
        return switch (status) {
            case 400 ->
                new ApiError(
                        ApiError.Code.BAD_REQUEST,
                        "the request is not valid HTTP, or its path is not percent-encoded UTF-8");
            case 404 -> new ApiError(ApiError.Code.NOT_FOUND, "no such route; a `/` in a session id is written %2F");
            case 405 -> new ApiError(ApiError.Code.METHOD_NOT_ALLOWED, "the route does not take this method");
            case 500 ->
                new ApiError(ApiError.Code.INTERNAL_ERROR, "the request failed; the service's log has the cause");
            case 503 -> ApiError.stopping();
            default -> new ApiError(status, ApiError.Code.BAD_REQUEST, phrase);
        };
    }
}
