package io.compactor.topology.hosted;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** Finds out why brokers do not answer. Kafka's clients retry in silence, and report only that time has run out. */
public final class BrokerDiagnosis {
    private static final int CONNECT_MILLIS = 1_000;
    private static final int MOST_ADDRESSES = 3;

    private BrokerDiagnosis() {}

    /** Opens a plain connection to the first few of {@code bootstrapServers}, and words what came of it. */
    public static String causeAt(String bootstrapServers) {
        return Stream.of(bootstrapServers.strip().split("\\s*,\\s*"))
                .limit(MOST_ADDRESSES)
                .map(address -> causeAt(Utils.getHost(address), Utils.getPort(address)))
                .distinct()
                .collect(Collectors.joining("; "));
    }

    private static String causeAt(String host, int port) {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(host, port), CONNECT_MILLIS);
            return "the port is open, so check `security.protocol`, and that the brokers' advertised listeners can be"
                    + " reached from here";
        } catch (UnknownHostException e) {
            return "the name " + host + " is unknown";
        } catch (ConnectException e) {
            return "the connection is refused, so check the address and that Kafka runs";
        } catch (SocketTimeoutException e) {
            return "the connection timed out, so check the address and any firewall";
        } catch (IOException e) {
            return String.valueOf(e.getMessage());
        }
    }
}
