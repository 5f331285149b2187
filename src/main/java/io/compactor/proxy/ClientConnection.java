package io.compactor.proxy;

import io.compactor.provider.Forwarding;
import io.javalin.http.Context;
import java.io.IOException;
import java.net.http.HttpHeaders;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.Callback;

/** Writes an answer to a client on no thread, and notices when the client leaves. */
final class ClientConnection {
    private static final Executor SOON = CompletableFuture.delayedExecutor(500, TimeUnit.MILLISECONDS, Runnable::run);

    private final Response response;
    private final EndPoint connection;
    private final CompletableFuture<Void> left = new CompletableFuture<>();
    private long unwritten = Long.MAX_VALUE;
    private boolean watching;
    private volatile boolean tookInput;

    ClientConnection(Context http) {
        ServletContextRequest request = ServletContextRequest.getServletContextRequest(http.req());
        // The servlet's own stream would keep a buffer of 32 KiB for as long as the answer lasts.
        response = request.getServletContextResponse().getWrapped();
        connection = request.getConnectionMetaData().getConnection().getEndPoint();
    }

    /** Call it once the request is read whole. The future completes if the client leaves before {@link #stopWatching}. */
    synchronized CompletableFuture<Void> watch() {
        watching = true;
        SOON.execute(this::look);
        return left;
    }

    synchronized void stopWatching() {
        watching = false;
    }

    boolean hasLeft() {
        return left.isDone();
    }

    private void look() {
        if (isClosed()) {
            left.complete(null);
        }
    }

    /** The server does not read while a request is being handled, so only reading here can show a closed connection. */
    private synchronized boolean isClosed() {
        if (!watching) {
            return false;
        }
        try {
            int read = connection.fill(BufferUtil.allocate(64));
            tookInput |= read > 0;
            if (read >= 0) {
                SOON.execute(this::look);
            }
            return read < 0;
        } catch (IOException e) {
            return true;
        }
    }

    /** Sets the status and the headers, which go out with the first write. */
    void begin(int status, HttpHeaders given) {
        response.setStatus(status);
        HttpFields.Mutable headers = response.getHeaders();
        headers.remove(HttpHeader.CONTENT_TYPE);
        Forwarding.answerHeaders(given).forEach((name, values) -> values.forEach(value -> headers.add(name, value)));
        if (status != 204 && given.firstValue("Transfer-Encoding").isEmpty()) {
            given.firstValueAsLong("Content-Length").ifPresent(length -> {
                unwritten = length;
                headers.put(HttpHeader.CONTENT_LENGTH, length);
            });
        }
    }

    /** Completes once the connection has taken the bytes. Call it again only then. */
    CompletableFuture<Void> write(byte[] bytes) {
        unwritten -= bytes.length;
        if (unwritten <= 0) {
            // The client may send its next request as soon as it has these bytes, and that is the server's to read.
            stopWatching();
        }
        Callback.Completable written = new Callback.Completable();
        response.write(false, ByteBuffer.wrap(bytes), written);
        return written;
    }

    /** Ends a whole answer. A pipelined request has lost bytes to the watch, and closing tells its client to send it again. */
    CompletableFuture<Void> end() {
        stopWatching();
        if (!tookInput) {
            return CompletableFuture.completedFuture(null);
        }
        Callback.Completable written = new Callback.Completable();
        response.write(true, BufferUtil.EMPTY_BUFFER, written);
        return written.whenComplete((done, failure) -> breakOff());
    }

    /** Closes the connection, so that the client cannot take half a body for a whole one. */
    void breakOff() {
        connection.close();
    }
}
