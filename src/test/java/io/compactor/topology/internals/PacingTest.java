package io.compactor.topology.internals;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.api.MockProcessorContext;
import org.junit.jupiter.api.Test;

class PacingTest {
    private static final TopicPartition PARTITION = new TopicPartition("topic", 0);
    private static final Duration USUAL = Duration.ofMillis(100);
    private static final int FULL = 3;

    private final MockProcessorContext<byte[], byte[]> context = new MockProcessorContext<>();
    private Set<TopicPartition> assigned = Set.of(PARTITION);
    private long now;
    private Duration waited;
    private final Pacing pacing = new Pacing(FULL, () -> assigned, () -> now);

    @Test
    void theLastRecordOfAPollAsksForACommit() {
        poll(2);
        take(1);
        assertThat(context.committed()).isFalse();

        poll(0);
        take(1);
        assertThat(context.committed()).isTrue();
    }

    @Test
    void fullPollsShareACommitWhichComesAsSoonAsNothingWaits() {
        for (int i = 0; i < 2; i++) {
            poll(FULL);
            take(FULL);
        }
        assertThat(context.committed()).isFalse();

        poll(0);
        assertThat(waited).isZero();
        assertThat(context.committed()).isTrue();

        poll(0);
        assertThat(waited).isEqualTo(USUAL);
    }

    @Test
    void aTaskThatMayHaveMovedIsAskedForNothing() {
        poll(FULL);
        take(FULL);

        pollAndLoseThePartition();
        poll(0);

        assertThat(context.committed()).isFalse();
    }

    @Test
    void anIdleThreadSleepsLongerUntilARecordOrAPartitionComes() {
        for (Runnable news : List.<Runnable>of(() -> poll(1), this::pollAndLoseThePartition)) {
            now += Pacing.IDLE_AFTER.toNanos() + 1;
            poll(0);
            assertThat(waited).isEqualTo(Pacing.IDLE_POLL);

            news.run();
            poll(0);
            assertThat(waited).isEqualTo(USUAL);
        }
    }

    private void pollAndLoseThePartition() {
        pacing.poll(USUAL, wait -> {
            assigned = Set.of();
            return ConsumerRecords.empty();
        });
    }

    private void take(int count) {
        IntStream.range(0, count).forEach(record -> Pacing.taken(context));
    }

    private void poll(int count) {
        List<ConsumerRecord<byte[], byte[]>> records = IntStream.range(0, count)
                .mapToObj(offset -> new ConsumerRecord<>("topic", 0, offset, new byte[0], new byte[0]))
                .toList();
        pacing.poll(USUAL, wait -> {
            waited = wait;
            return count == 0 ? ConsumerRecords.empty() : new ConsumerRecords<>(Map.of(PARTITION, records), Map.of());
        });
    }
}
