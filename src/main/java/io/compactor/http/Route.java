package io.compactor.http;

import io.compactor.Internal;
import io.compactor.session.Caller;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.util.Objects;
import java.util.concurrent.CompletionStage;

/**
 * A route that another package adds to the server. It is guarded like the session API: the caller is authenticated,
 * any method but GET needs the {@code write} scope, and the request counts against the overload bounds until its
 * handler's stage completes. Both functions use no type of this package, so method references can supply them.
 *
 * @param path a Javalin path template, which is also the route's label in metrics
 * @param maxBodyBytes a larger body gets 413
 * @param errorBody for what the server refuses on this route, and for a failure of the handler
 */
public record Route(HandlerType method, String path, int maxBodyBytes, Handler handler, ErrorBody errorBody) {
    static final String BODY_RELEASE = "compactor.body-release";

    /**
     * Returns what a handler runs once it no longer holds the request's body, as after forwarding it. The body then
     * stops counting against {@code http.max_bytes_in_flight}. Ask inside the handler; run it on any thread, any number
     * of times.
     */
    @Internal
    public static Runnable bodyRelease(Context http) {
        return Objects.requireNonNull(http.attribute(BODY_RELEASE));
    }

    /** Writes the whole response to the context, streaming if it likes, and then completes the stage. */
    @FunctionalInterface
    public interface Handler {
        CompletionStage<?> handle(Context http, Caller caller, byte[] body);
    }

    /** An error as JSON in UTF-8. */
    @FunctionalInterface
    public interface ErrorBody {
        byte[] of(int status, String code, String message);
    }
}
