package io.compactor.topology.internals;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.api.MockProcessorContext;
import org.junit.jupiter.api.Test;

class PolledRecordsTest {
    private final MockProcessorContext<byte[], byte[]> context = new MockProcessorContext<>();
    private final PolledRecords interceptor = new PolledRecords();

    @Test
    void theLastRecordOfAPollAsksForACommit() {
        poll(2);
        PolledRecords.taken(context);
        assertThat(context.committed()).isFalse();

        poll(0);
        PolledRecords.taken(context);
        assertThat(context.committed()).isTrue();
    }

    @Test
    void aFullPollLeavesTheCommitToTheInterval() {
        interceptor.configure(Map.of("max.poll.records", "3"));
        poll(3);
        IntStream.range(0, 3).forEach(record -> PolledRecords.taken(context));
        assertThat(context.committed()).isFalse();
    }

    private void poll(int count) {
        List<ConsumerRecord<byte[], byte[]>> records = IntStream.range(0, count)
                .mapToObj(offset -> new ConsumerRecord<>("topic", 0, offset, new byte[0], new byte[0]))
                .toList();
        interceptor.onConsume(
                count == 0
                        ? ConsumerRecords.empty()
                        : new ConsumerRecords<>(Map.of(new TopicPartition("topic", 0), records), Map.of()));
    }
}
