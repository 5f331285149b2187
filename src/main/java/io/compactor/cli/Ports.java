package io.compactor.cli;

import io.compactor.Internal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnknownHostException;

/** Finds and checks TCP ports before anything slow is started on them. */
public final class Ports {
    @Internal
    public static final String LOOPBACK = "127.0.0.1";

    private Ports() {}

    /** A port of loopback that is free at this moment. */
    public static int free() {
        try {
            return bind(LOOPBACK, 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Internal
    public static void requireFree(String host, int port, String flag) {
        if (port < 1 || port > 65_535) {
            throw CommandFailure.badSetting(flag + " must be from 1 to 65535");
        }
        try {
            bind(host, port);
        } catch (IOException e) {
            throw new CommandFailure(
                    "cannot listen on %s:%d (%s); %s chooses the port".formatted(host, port, e.getMessage(), flag), e);
        }
    }

    /** The address at which others reach a server that listens on {@code bindHost}. */
    static String reachableAs(String bindHost) {
        try {
            InetAddress bound = InetAddress.getByName(bindHost);
            InetAddress reachable = bound.isAnyLocalAddress() ? InetAddress.getLocalHost() : bound;
            return reachable.getHostAddress().replaceFirst("%.*", "");
        } catch (UnknownHostException e) {
            throw new CommandFailure("this machine's name has no address; set --advertised-host", e);
        }
    }

    private static int bind(String host, int port) throws IOException {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(host, port));
            return socket.getLocalPort();
        }
    }
}
