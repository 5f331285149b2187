package io.compactor.topology;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.concurrent.Daemons;
import io.compactor.testing.TestKafka;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class FirstBatchIT {
    private static final List<String> VALUES = List.of("the first batch", "the second batch", "the third batch");

    @Test
    void recordsKeepTheirOrderWhenTheBrokerRefusesAProducersFirstBatch() throws Exception {
        String topic = TestKafka.newPrefix() + "first-batch";
        try (Admin admin = TestKafka.admin();
                Relay relay = new Relay()) {
            admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
            Map<String, Object> properties =
                    KafkaSettings.of(relay.address(), null, null, null).clientProperties();
            properties.put("batch.size", 0);
            try (var producer = new KafkaProducer<>(properties, new StringSerializer(), new StringSerializer())) {
                for (String value : VALUES) {
                    var unused = producer.send(new ProducerRecord<>(topic, value));
                }
            }

            assertThat(relay.damaged).isTrue();
            assertThat(TestKafka.readAll(TestKafka.clientProperties(), topic))
                    .map(record -> new String(record.value(), UTF_8))
                    .isEqualTo(VALUES);
        }
    }

    /**
     * Stands between a client and the test broker, and damages the first batch once. The broker refuses that batch with
     * an error that the client retries, as it does for a partition that it does not lead yet.
     */
    private static final class Relay implements AutoCloseable {
        final AtomicBoolean damaged = new AtomicBoolean();
        private final URI broker = URI.create("kafka://" + TestKafka.bootstrapServers());
        private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        private final ExecutorService threads = Executors.newCachedThreadPool(new Daemons("relay"));

        Relay() throws IOException {
            threads.execute(this::accept);
        }

        String address() {
            return broker.getHost() + ":" + server.getLocalPort();
        }

        private void accept() {
            try {
                while (true) {
                    Socket client = server.accept();
                    Socket upstream = new Socket(broker.getHost(), broker.getPort());
                    threads.execute(() -> copy(client, upstream, this::damageOnce));
                    threads.execute(() -> copy(upstream, client, this::advertiseRelay));
                }
            } catch (IOException closed) {
                threads.shutdown();
            }
        }

        private String damageOnce(String request) {
            String first = VALUES.get(0);
            return request.contains(first) && !damaged.getAndSet(true)
                    ? request.replace(first, "x".repeat(first.length()))
                    : request;
        }

        private String advertiseRelay(String response) {
            return response.replace(
                    broker.getHost() + int32(broker.getPort()), broker.getHost() + int32(server.getLocalPort()));
        }

        /** Passes on Kafka's frames, each as a string of its bytes, until either side closes. */
        private static void copy(Socket from, Socket to, UnaryOperator<String> change) {
            try (from;
                    to) {
                DataInputStream in = new DataInputStream(from.getInputStream());
                while (true) {
                    String frame = change.apply(new String(in.readNBytes(in.readInt()), ISO_8859_1));
                    to.getOutputStream().write((int32(frame.length()) + frame).getBytes(ISO_8859_1));
                }
            } catch (IOException closed) {
                // Closing both sockets ends the other direction too.
            }
        }

        private static String int32(int value) {
            return new String(ByteBuffer.allocate(4).putInt(value).array(), ISO_8859_1);
        }

        @Override
        public void close() throws IOException {
            server.close();
        }
    }
}
