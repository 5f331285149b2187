package io.compactor.topology;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.EventReader;
import io.compactor.topology.internals.Pacing;
import io.compactor.transcript.RawJson;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * The topologies that the product is measured against. They are in its package so that they run on its very client
 * settings, RocksDB options and commit rule, and they take its two hops.
 */
public final class Baseline implements AutoCloseable {
    /** A record whose key starts with this marks the end of a wave, and comes out on {@link Topic#REJECTED}. */
    public static final String END_MARK = "end-of-wave-";
    /** Where the stateless topology writes its copies. */
    public static final Topic COPIES = Topic.REQUESTS;

    private static final byte[] MARK = END_MARK.getBytes(US_ASCII);

    private final RocksDbMemory memory;
    private final KafkaStreams streams;

    private Baseline(PipelineSettings settings, Topology topology) throws InterruptedException {
        memory = new RocksDbMemory(
                settings.processor().rocksdbMemoryBytes(), settings.processor().stateDir());
        Map<String, Object> properties = settings.streamsProperties(null, memory);
        streams = new KafkaStreams(topology, new StreamsConfig(properties));
        CountDownLatch running = new CountDownLatch(1);
        streams.setStateListener((state, before) -> {
            if (state == KafkaStreams.State.RUNNING) {
                running.countDown();
            }
        });
        streams.start();
        running.await();
    }

    /** Copies each event to an output topic, and never looks inside it. */
    public static Baseline stateless(PipelineSettings settings) throws InterruptedException {
        Topology topology = twoHops(settings, () -> new Stage("copies", "marks"))
                .addSink("copies", settings.topics().name(COPIES), "second");
        return new Baseline(settings, topology);
    }

    /**
     * Keeps each session's items as one JSON array. This is the design at its cheapest: new items are spliced into the
     * stored bytes, which are never parsed. It counts no tokens, finds no duplicates and compacts nothing.
     */
    public static Baseline wholeTranscript(PipelineSettings settings) throws InterruptedException {
        EventReader events = new EventReader(settings.sessions().limits());
        return storing(settings, (store, event, offset) -> {
            List<RawJson> items =
                    events.read(new String(event.key(), UTF_8), event.value()).items();
            Bytes key = Bytes.wrap(event.key());
            store.put(key, appended(store.get(key), items));
        });
    }

    /** Writes each event, unread, under its session and its offset. */
    public static Baseline storeOnly(PipelineSettings settings) throws InterruptedException {
        return storing(settings, (store, event, offset) -> {
            ByteBuffer key = ByteBuffer.allocate(event.key().length + Long.BYTES);
            store.put(Bytes.wrap(key.put(event.key()).putLong(offset).array()), event.value());
        });
    }

    private static Baseline storing(PipelineSettings settings, Write write) throws InterruptedException {
        var store = Stores.persistentKeyValueStore(SessionTopology.STORE);
        Topology topology = twoHops(settings, () -> new Storing(write))
                .addStateStore(Stores.keyValueStoreBuilder(store, Serdes.Bytes(), Serdes.ByteArray()), "second");
        return new Baseline(settings, topology);
    }

    private static Topology twoHops(
            PipelineSettings settings, ProcessorSupplier<byte[], byte[], byte[], byte[]> second) {
        TopicSettings topics = settings.topics();
        return new Topology()
                .addSource("events", topics.name(Topic.EVENTS))
                .addProcessor("first", () -> new Stage("commands-out", "commands-out"), "events")
                .addSink("commands-out", topics.name(Topic.COMMANDS), "first")
                .addSource("commands-in", topics.name(Topic.COMMANDS))
                .addProcessor("second", second, "commands-in")
                .addSink("marks", topics.name(Topic.REJECTED), "second");
    }

    private static boolean isMark(byte[] key) {
        return key.length >= MARK.length && Arrays.equals(key, 0, MARK.length, MARK, 0, MARK.length);
    }

    @Override
    public void close() {
        streams.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        memory.close();
    }

    private static final class Stage extends ContextualProcessor<byte[], byte[], byte[], byte[]> {
        private final String sink;
        private final String markSink;

        Stage(String sink, String markSink) {
            this.sink = sink;
            this.markSink = markSink;
        }

        @Override
        public void process(Record<byte[], byte[]> record) {
            context().forward(record, isMark(record.key()) ? markSink : sink);
            Pacing.taken(context());
        }
    }

    private interface Write {
        void apply(KeyValueStore<Bytes, byte[]> store, Record<byte[], byte[]> event, long offset);
    }

    private static final class Storing extends ContextualProcessor<byte[], byte[], byte[], byte[]> {
        private final Write write;
        private KeyValueStore<Bytes, byte[]> store;

        Storing(Write write) {
            this.write = write;
        }

        @Override
        public void init(ProcessorContext<byte[], byte[]> context) {
            super.init(context);
            store = context.getStateStore(SessionTopology.STORE);
        }

        @Override
        public void process(Record<byte[], byte[]> record) {
            if (isMark(record.key())) {
                context().forward(record, "marks");
            } else {
                write.apply(
                        store, record, context().recordMetadata().orElseThrow().offset());
            }
            Pacing.taken(context());
        }
    }

    private static byte[] appended(byte[] array, List<RawJson> items) {
        int kept = array == null ? 0 : array.length - 1;
        ByteBuffer out = ByteBuffer.allocate(
                kept + items.stream().mapToInt(item -> item.length() + 1).sum() + 1);
        if (array != null) {
            out.put(array, 0, kept);
        }
        items.forEach(item -> out.put((byte) (out.position() == 0 ? '[' : ',')).put(item.bytes()));
        return out.put((byte) ']').array();
    }
}
