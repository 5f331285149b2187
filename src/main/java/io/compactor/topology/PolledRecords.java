package io.compactor.topology;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.api.ProcessingContext;

/**
 * Commits as soon as a stream thread has processed all that it polled. So a lone event waits for no interval, and under
 * load all that arrived during one commit shares the next. A miscount, as after a rebalance, only moves a commit.
 *
 * <p>Streams tells a processor nothing of what is queued, so its consumer makes one of these, by reflection, to count.
 */
public final class PolledRecords implements ConsumerInterceptor<byte[], byte[]> {
    private static final ThreadLocal<AtomicInteger> LEFT = ThreadLocal.withInitial(AtomicInteger::new);

    /** To be called once for every record, on the thread that polled it. */
    static void taken(ProcessingContext context) {
        if (LEFT.get().decrementAndGet() == 0) {
            context.commit();
        }
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
        if (!records.isEmpty()) {
            LEFT.get().set(records.count());
        }
        return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> properties) {}

    @Override
    public void close() {}
}
