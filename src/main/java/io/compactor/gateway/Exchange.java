package io.compactor.gateway;

import io.compactor.gateway.wire.OpenAiError;
import io.javalin.http.Context;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.util.BufferUtil;

/**
 * One client's connection, used by one thread. Every wait goes through {@link #await}, which keeps a stream alive and
 * notices when the client leaves.
 */
final class Exchange {
    private static final long POLL_MILLIS = 100;

    private final Context http;
    private final HttpServletResponse response;
    private final EndPoint connection;
    private Runnable heartbeat = () -> {};
    private long heartbeatNanos = Long.MAX_VALUE;
    private long lastWrite = System.nanoTime();
    private boolean tookInput;

    /** The client has left, so there is nobody to answer. */
    static final class ClientLeft extends RuntimeException {
        private static final long serialVersionUID = 1;

        ClientLeft() {
            super(null, null, false, false);
        }
    }

    Exchange(Context http) {
        this.http = http;
        this.response = http.res();
        this.connection = ServletContextRequest.getServletContextRequest(http.req())
                .getConnectionMetaData()
                .getConnection()
                .getEndPoint();
    }

    Context http() {
        return http;
    }

    /** From now on, waits run {@code beat} whenever nothing has been written for {@code interval}. */
    void keepAlive(Duration interval, Runnable beat) {
        heartbeatNanos = interval.toNanos();
        heartbeat = beat;
    }

    void stopKeepAlive() {
        heartbeatNanos = Long.MAX_VALUE;
    }

    /** The outcome of {@code work}, which is cancelled at the timeout and when the client leaves. */
    <T> T await(Future<T> work, Duration timeout) throws ExecutionException, TimeoutException {
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            while (true) {
                try {
                    return work.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException notYet) {
                    if (System.nanoTime() - deadline >= 0) {
                        throw notYet;
                    }
                    attend();
                }
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw new ClientLeft();
        } finally {
            work.cancel(true);
        }
    }

    /** Lets a moment pass. */
    void pause() {
        try {
            Thread.sleep(POLL_MILLIS);
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            throw new ClientLeft();
        }
        attend();
    }

    /** The server does not read while a request is being handled, so only reading here can show a closed connection. */
    private void attend() {
        try {
            int read = connection.fill(BufferUtil.allocate(64));
            if (read < 0) {
                throw new ClientLeft();
            }
            tookInput |= read > 0;
        } catch (IOException e) {
            throw new ClientLeft();
        }
        if (System.nanoTime() - lastWrite >= heartbeatNanos) {
            heartbeat.run();
        }
    }

    /** Whether the status is sent, so that a failure can only be told inside the body. */
    boolean hasBegun() {
        return response.isCommitted();
    }

    /** Sets the status and the headers, unless they are sent already. */
    void begin(int status, Map<String, List<String>> headers) {
        if (hasBegun()) {
            return;
        }
        response.setStatus(status);
        response.setContentType(null);
        headers.forEach((name, values) -> {
            response.setHeader(name, values.get(0));
            values.stream().skip(1).forEach(value -> response.addHeader(name, value));
        });
    }

    void beginEvents() {
        begin(
                200,
                Map.of(
                        "Content-Type", List.of("text/event-stream"),
                        "Cache-Control", List.of("no-store"),
                        "X-Accel-Buffering", List.of("no")));
    }

    /** Sends at once, and blocks while the client is slow. */
    void write(byte[] bytes) {
        try {
            response.getOutputStream().write(bytes);
            response.flushBuffer();
            lastWrite = System.nanoTime();
        } catch (IOException e) {
            throw new ClientLeft();
        }
    }

    void answer(int status, byte[] json) {
        begin(status, Map.of("Content-Type", List.of("application/json"), "Cache-Control", List.of("no-store")));
        response.setContentLength(json.length);
        write(json);
    }

    void refuse(OpenAiError error) {
        if (hasBegun()) {
            breakOff();
            return;
        }
        if (error.lasting) {
            response.setHeader("x-should-retry", "false");
        } else if (error.status == 503) {
            response.setHeader("Retry-After", "1");
        }
        answer(error.status, error.body());
    }

    /** Closes the connection, so that the client cannot take half a body for a whole one. */
    void breakOff() {
        connection.close();
    }

    /** A pipelined request has lost bytes to {@link #attend}. Closing tells its client to send it again. */
    void finish() {
        if (tookInput) {
            try {
                response.getOutputStream().close();
            } catch (IOException e) {
                throw new ClientLeft();
            }
            breakOff();
        }
    }
}
