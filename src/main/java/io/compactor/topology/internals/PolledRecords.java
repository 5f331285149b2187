package io.compactor.topology.internals;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.api.ProcessingContext;

/**
 * Commits as soon as a stream thread has processed all that it polled. So a lone event waits for no interval, and under
 * load all that arrived during one commit shares the next. A full poll means that more is waiting, and leaves the
 * commit to the interval. A miscount, as after a rebalance, only moves a commit.
 *
 * <p>Streams tells a processor nothing of what is queued, so its consumer makes one of these, by reflection, to count.
 */
public final class PolledRecords implements ConsumerInterceptor<byte[], byte[]> {
    private static final ThreadLocal<AtomicInteger> LEFT = ThreadLocal.withInitial(AtomicInteger::new);

    private int fullPoll = Integer.MAX_VALUE;

    /** A processor calls this once for every record, on the thread that polled it. */
    public static void taken(ProcessingContext context) {
        if (LEFT.get().decrementAndGet() == 0) {
            context.commit();
        }
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
        if (!records.isEmpty()) {
            LEFT.get().set(records.count() < fullPoll ? records.count() : 0);
        }
        return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> properties) {
        Object most = properties.get("max.poll.records");
        fullPoll = most == null
                ? fullPoll
                : Math.max(2, Integer.parseInt(most.toString().strip()));
    }

    @Override
    public void close() {}
}
