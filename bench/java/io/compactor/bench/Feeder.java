package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.topology.Baseline;
import io.compactor.topology.Topic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;

/**
 * Feeds a contender in waves. A wave is written in one transaction, so the contender sees all of it at the commit and
 * never waits for the driver or shares the processor with it. Each partition's last record is a mark, which every
 * contender commits to the topic of rejections once it has done all before it.
 */
final class Feeder implements AutoCloseable {
    private static final byte[] REFUSED = "{\"create\":false}".getBytes(UTF_8);
    /** The most items that a session gets in one wave: about what fits between the trigger and the emergency level. */
    private static final int ITEMS_A_WAVE = 100;

    private static final int FILL_EVENTS_A_WAVE = 20_000;

    private final Installation target;
    private final KafkaProducer<byte[], byte[]> producer;
    private final KafkaConsumer<byte[], byte[]> marks;
    private final String[] markKeys;
    private Duration cpuAtStart = Duration.ZERO;
    private long unreleased;
    private long sent;

    /** The wall time runs from the commit; the CPU time also covers the writing, since background work goes on. */
    record Cost(long events, double seconds, double cpuSeconds) {
        static final Cost NONE = new Cost(0, 0, 0);

        Cost plus(Cost other) {
            return new Cost(events + other.events, seconds + other.seconds, cpuSeconds + other.cpuSeconds);
        }

        double perSecond() {
            return events / seconds;
        }

        double cpuMicros() {
            return cpuSeconds * 1e6 / events;
        }
    }

    Feeder(Installation target) {
        this.target = target;
        producer = target.producer(Map.of(
                "transactional.id", UUID.randomUUID().toString(), "transaction.timeout.ms", 300_000, "linger.ms", 200));
        producer.initTransactions();
        marks = target.consumer(Topic.REJECTED);
        markKeys = new String[target.partitions()];
        for (int i = 0; i < 100 * markKeys.length; i++) {
            String key = Baseline.END_MARK + i;
            markKeys[Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % markKeys.length] = key;
        }
    }

    /** Gives each session {@code items} events of one item, in turn. */
    Cost play(List<Conversation> sessions, int items) throws IOException, InterruptedException {
        Cost cost = Cost.NONE;
        for (int item = 1; item <= items; item++) {
            sessions.forEach(session -> add(session.id(), session.next(1)));
            if (item % ITEMS_A_WAVE == 0 || item == items) {
                cost = cost.plus(release());
            }
        }
        return cost;
    }

    /** Gives each session {@code items} items the quick way, many to an event. */
    void fill(List<Conversation> sessions, int items) throws IOException, InterruptedException {
        for (int left = items; left > 0; left -= ITEMS_A_WAVE) {
            for (Conversation session : sessions) {
                add(session.id(), session.next(Math.min(left, ITEMS_A_WAVE)));
                if (unreleased == FILL_EVENTS_A_WAVE) {
                    release();
                }
            }
            release();
        }
    }

    void add(String session, byte[] event) {
        if (unreleased++ == 0) {
            cpuAtStart = target.cpu();
            producer.beginTransaction();
        }
        send(target.record(Topic.EVENTS, session, event));
    }

    /** Commits what was added, and returns once the contender has committed all of it and every summary it led to. */
    Cost release() throws IOException, InterruptedException {
        if (unreleased == 0) {
            return Cost.NONE;
        }
        for (String key : markKeys) {
            send(target.record(Topic.EVENTS, key, REFUSED));
        }
        producer.flush();
        long start = System.nanoTime();
        producer.commitTransaction();
        awaitMarks();
        if (target.isProduct()) {
            target.api().awaitSummaries();
        }
        Cost cost = new Cost(
                unreleased,
                (System.nanoTime() - start) / 1e9,
                target.cpu().minus(cpuAtStart).toNanos() / 1e9);
        sent += unreleased;
        unreleased = 0;
        return cost;
    }

    /** Throws unless the product has applied every event that this feeder sent. */
    void verify() throws IOException {
        if (!target.isProduct()) {
            return;
        }
        Api.Metrics metrics = target.api().metrics();
        long applied =
                metrics.sum("events_total{outcome=\"applied\"") + metrics.sum("events_total{outcome=\"deleted\"");
        if (applied < sent) {
            throw new IOException("the product applied " + applied + " of " + sent + " events");
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failed write fails the commit.
    private void send(ProducerRecord<byte[], byte[]> record) {
        producer.send(record);
    }

    private void awaitMarks() throws IOException {
        Instant deadline = Instant.now().plus(Duration.ofMinutes(5));
        int seen = 0;
        while (seen < markKeys.length) {
            if (Instant.now().isAfter(deadline)) {
                throw new IOException("a wave was not done after five minutes");
            }
            for (ConsumerRecord<byte[], byte[]> record : marks.poll(Duration.ofSeconds(1))) {
                String session = new String(record.key(), UTF_8);
                if (!session.startsWith(Baseline.END_MARK)) {
                    throw new IOException("the product refused an event of the session " + session);
                }
                seen++;
            }
        }
    }

    @Override
    public void close() {
        producer.close();
        marks.close();
    }
}
