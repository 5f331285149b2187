package io.compactor.http.server;

import io.compactor.concurrent.Futures;
import io.javalin.http.Context;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;
import org.jspecify.annotations.Nullable;

/** Writes a large reply on no thread, as fast as its client reads. */
final class ReplyWriter implements WriteListener {
    private final ServletOutputStream out;
    private final EndPoint connection;
    private final Admission.Ticket ticket;
    private final Executor threads;
    private final CompletableFuture<Void> written = new CompletableFuture<>();
    private volatile Reply reply;
    private volatile boolean fetching;
    private int sent;

    private ReplyWriter(Context http, Reply reply, Admission.Ticket ticket) throws IOException {
        this.out = http.res().getOutputStream();
        this.connection = ServletContextRequest.getServletContextRequest(http.req())
                .getConnectionMetaData()
                .getConnection()
                .getEndPoint();
        this.reply = reply;
        this.ticket = ticket;
        this.threads = http.req().getAsyncContext()::start;
    }

    /** Completes once the client has the body or has gone. */
    static CompletableFuture<Void> start(Context http, Reply reply, Admission.Ticket ticket) throws IOException {
        reply.writeHead(http.res());
        ReplyWriter writer = new ReplyWriter(http, reply, ticket);
        ticket.beginTransfer(writer.connection::close);
        writer.out.setWriteListener(writer);
        return writer.written;
    }

    @Override
    public void onWritePossible() throws IOException {
        while (!written.isDone() && !fetching && out.isReady()) {
            byte[] body = reply.body();
            if (sent == body.length) {
                fetch(reply.rest());
                return;
            }
            int count = Math.min(Admission.STEP_BYTES, body.length - sent);
            out.write(body, sent, count);
            sent += count;
            ticket.step();
        }
    }

    /** The status has gone out, so only a broken connection can tell the client that a later piece failed. */
    @SuppressWarnings("FutureReturnValueIgnored") // Either outcome reaches `written`.
    private void fetch(@Nullable Supplier<CompletableFuture<Reply>> rest) {
        if (rest == null) {
            end();
            return;
        }
        fetching = true;
        ticket.endTransfer();
        Futures.start(rest).thenAcceptAsync(this::continueWith, threads).whenComplete((done, failure) -> {
            if (failure != null) {
                connection.close();
                end();
            }
        });
    }

    private void continueWith(Reply next) {
        if (written.isDone()) {
            return;
        }
        reply = next;
        sent = 0;
        fetching = false;
        ticket.beginTransfer(connection::close);
        try {
            onWritePossible();
        } catch (IOException gone) {
            end();
        }
    }

    @Override
    public void onError(Throwable failure) {
        end();
    }

    /** An idle connection may keep its last listener, which must not keep the body. */
    private void end() {
        written.complete(null);
        reply = Reply.NO_CONTENT;
    }
}
