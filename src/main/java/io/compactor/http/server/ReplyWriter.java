package io.compactor.http.server;

import io.javalin.http.Context;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.EndPoint;

/** Writes a large reply on no thread, as fast as its client reads. */
final class ReplyWriter implements WriteListener {
    private final ServletOutputStream out;
    private final Admission.Ticket ticket;
    private final CompletableFuture<Void> written = new CompletableFuture<>();
    private volatile byte[] body;
    private int sent;

    private ReplyWriter(ServletOutputStream out, byte[] body, Admission.Ticket ticket) {
        this.out = out;
        this.body = body;
        this.ticket = ticket;
    }

    /** Completes once the client has the body or has gone. */
    static CompletableFuture<Void> start(Context http, Reply reply, Admission.Ticket ticket) throws IOException {
        reply.writeHead(http.res());
        ReplyWriter writer = new ReplyWriter(http.res().getOutputStream(), reply.body(), ticket);
        EndPoint connection = ServletContextRequest.getServletContextRequest(http.req())
                .getConnectionMetaData()
                .getConnection()
                .getEndPoint();
        ticket.beginTransfer(connection::close);
        writer.out.setWriteListener(writer);
        return writer.written;
    }

    @Override
    public void onWritePossible() throws IOException {
        while (!written.isDone() && out.isReady()) {
            if (sent == body.length) {
                end();
                return;
            }
            int count = Math.min(Admission.STEP_BYTES, body.length - sent);
            out.write(body, sent, count);
            sent += count;
            ticket.step();
        }
    }

    @Override
    public void onError(Throwable failure) {
        end();
    }

    /** An idle connection may keep its last listener, which must not keep the body. */
    private void end() {
        body = new byte[0];
        written.complete(null);
    }
}
