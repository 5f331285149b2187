package io.compactor.resilience.fleet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntSupplier;

/** A stretch of network on loopback that a test can cut. */
public final class Relay implements AutoCloseable {
    public enum Cut {
        NONE,
        /** Nothing moves and nobody is told. What was sent arrives late, once the cut is mended. */
        SILENT,
        /** Requests arrive, and the first byte of an answer resets its connection. */
        LOSES_ANSWERS
    }

    private final ServerSocket server;
    private final IntSupplier target;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private Cut cut = Cut.NONE;
    private boolean struck;

    /** On a free port. {@code target} gives the port for each new connection. */
    public Relay(IntSupplier target) {
        this("127.0.0.1", Child.freePort(), target);
    }

    public Relay(String loopbackHost, int port, IntSupplier target) {
        this.target = target;
        try {
            server = new ServerSocket(port, 256, InetAddress.getByName(loopbackHost));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(this::accept);
    }

    public int port() {
        return server.getLocalPort();
    }

    public synchronized void set(Cut next) {
        cut = next;
        struck = false;
        notifyAll();
    }

    /** Whether the present cut has held or lost any bytes. */
    public synchronized boolean hasStruck() {
        return struck;
    }

    private void accept() {
        try {
            while (true) {
                Socket caller = server.accept();
                threads.execute(() -> connect(caller));
            }
        } catch (IOException closed) {
            sockets.forEach(this::end);
        }
    }

    private void connect(Socket caller) {
        Socket callee = new Socket();
        sockets.add(caller);
        sockets.add(callee);
        try {
            callee.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), target.getAsInt()));
            threads.execute(() -> copy(callee, caller, true));
            copy(caller, callee, false);
        } catch (IOException refused) {
            end(caller);
            end(callee);
        }
    }

    private void copy(Socket from, Socket to, boolean answers) {
        try {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[32_768];
            int length;
            while ((length = from.getInputStream().read(buffer)) > 0 && passes(answers)) {
                to.getOutputStream().write(buffer, 0, length);
            }
            if (length > 0) {
                to.setSoLinger(true, 0);
            }
        } catch (IOException | InterruptedException ended) {
            // Either end may be killed at any time.
        } finally {
            end(from);
            end(to);
        }
    }

    private synchronized boolean passes(boolean answer) throws InterruptedException {
        while (cut == Cut.SILENT) {
            struck = true;
            wait();
        }
        boolean lost = answer && cut == Cut.LOSES_ANSWERS;
        struck |= lost;
        return !lost;
    }

    private void end(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdownNow();
    }
}
