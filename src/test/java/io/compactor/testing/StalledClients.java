package io.compactor.testing;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** Clients of a server on loopback that begin a request and then do nothing. */
public final class StalledClients implements AutoCloseable {
    private final int port;
    private final List<Socket> sockets = new ArrayList<>();

    public StalledClients(int port) {
        this.port = port;
    }

    /** Announces a body of {@code declared} bytes, and sends {@code sent} of them. */
    public Socket upload(String path, int declared, int sent) throws IOException {
        Socket socket = open("POST " + path, "Content-Length: " + declared + "\r\n");
        socket.getOutputStream().write(new byte[sent]);
        return socket;
    }

    /** Asks, and reads nothing of the answer. */
    public Socket ask(String path) throws IOException {
        return open("GET " + path, "");
    }

    /** Waits for the answer's first line. */
    public static int statusOf(Socket socket) throws IOException {
        return Integer.parseInt(new String(socket.getInputStream().readNBytes(12), US_ASCII).substring(9));
    }

    private Socket open(String request, String headers) throws IOException {
        Socket socket = new Socket();
        sockets.add(socket);
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout((int) TestKafka.PATIENCE.toMillis());
        socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        socket.getOutputStream()
                .write((request + " HTTP/1.1\r\nHost: localhost\r\n" + headers + "\r\n").getBytes(US_ASCII));
        return socket;
    }

    @Override
    public void close() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
