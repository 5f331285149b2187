package io.compactor.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.compactor.provider.SummarizerSettings;
import io.compactor.provider.Summarizers;
import io.compactor.records.CompactionResult;
import io.compactor.records.Limits;
import io.compactor.testing.SummaryRequests;
import io.compactor.testing.TestKafka;
import io.compactor.transcript.Json;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Two topics of their own on the shared broker, and workers between them. */
final class Bench implements AutoCloseable {
    final String group = TestKafka.newPrefix() + "worker";
    final String requests = group + "-requests";
    final String results = group + "-results";
    final MeterRegistry meters = new SimpleMeterRegistry();
    final Admin admin = TestKafka.admin();
    final KafkaProducer<byte[], byte[]> producer = TestKafka.producer(Map.of());
    final List<Throwable> fatal = new CopyOnWriteArrayList<>();

    private final List<Worker> workers = new ArrayList<>();

    Bench(int partitions) throws ExecutionException, InterruptedException {
        admin.createTopics(List.of(new NewTopic(requests, partitions, (short) 1), new NewTopic(results, 1, (short) 1)))
                .all()
                .get();
    }

    Worker start(WorkerSettings settings, Map<String, SummarizerSettings> summarizers) {
        MeterRegistry own = workers.isEmpty() ? meters : new SimpleMeterRegistry();
        Worker worker = new Worker(
                new Worker.Connection(TestKafka.clientProperties(), group, null, requests, results),
                settings,
                new Limits(512 * 1024, 1, 1, 256),
                new Summarizers(summarizers, Map.of(), own),
                own,
                fatal::add);
        workers.add(worker);
        worker.start();
        return worker;
    }

    /** A request whose one item says {@code <session>}. */
    ProducerRecord<byte[], byte[]> request(String session, String fields) {
        String own = "session_id: '@', seqs: [1], items: [{role: 'user', content: '<@>'}]".replace("@", session);
        byte[] value = Json.bytes(SummaryRequests.requestJson(fields.isEmpty() ? own : own + ", " + fields));
        return new ProducerRecord<>(requests, session.getBytes(UTF_8), value);
    }

    void send(String session, String fields) {
        send(request(session, fields));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A lost request shows as a missing result.
    void send(ProducerRecord<byte[], byte[]> record) {
        producer.send(record);
    }

    List<CompactionResult> awaitResults(int count) throws IOException {
        List<CompactionResult> read = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> record : TestKafka.awaitRecords(results, any -> true, count)) {
            read.add(Json.read(record.value(), CompactionResult.class));
        }
        return read;
    }

    OffsetAndMetadata committed() throws ExecutionException, InterruptedException {
        return admin.listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get()
                .getOrDefault(new TopicPartition(requests, 0), new OffsetAndMetadata(0));
    }

    void awaitCommitted(long offset) {
        await().atMost(TestKafka.PATIENCE).until(() -> committed().offset() == offset);
    }

    double gauge(String name, String summarizer) {
        return meters.get(name).tag("summarizer", summarizer).gauge().value();
    }

    double skipped(String reason) {
        return meters.get("compactor.worker.skipped")
                .tag("reason", reason)
                .counter()
                .count();
    }

    @Override
    public void close() {
        workers.forEach(Worker::close);
        producer.close();
        admin.close();
    }
}
