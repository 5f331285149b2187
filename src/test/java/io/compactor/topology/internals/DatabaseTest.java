package io.compactor.topology.internals;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.session.Sessions;
import io.compactor.topology.store.Databases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseTest {
    private static final Bytes KEY = Bytes.wrap("key".getBytes(UTF_8));

    @TempDir
    private Path directory;

    private final Databases databases = new Databases();
    private TopologyTestDriver driver;
    private TestInputTopic<String, String> input;
    private Database database;

    @BeforeEach
    void open() {
        Properties properties = new Properties();
        properties.put("state.dir", directory.toString());
        properties.put("default.key.serde", Serdes.ByteArraySerde.class);
        properties.put("default.value.serde", Serdes.ByteArraySerde.class);
        properties.put("processing.guarantee", "exactly_once_v2");
        properties.put("enable.transactional.statestores", true);
        Topology topology = new Topology()
                .addSource("source", "input")
                .addProcessor("writer", Writer::new, "source")
                .addStateStore(Stores.keyValueStoreBuilder(databases, Serdes.Bytes(), Serdes.ByteArray()), "writer");
        driver = new TopologyTestDriver(topology, properties);
        input = driver.createInputTopic("input", new StringSerializer(), new StringSerializer());
        database = databases.of(0);
    }

    @AfterEach
    void close() {
        driver.close();
    }

    @Test
    void itsListenerSeesWhatWasJustCommitted() {
        List<String> seen = new ArrayList<>();
        database.onCommit(() -> seen.add(database.readCommitted(store -> new String(store.get(KEY), UTF_8))));
        input.pipeInput("key", "one");
        input.pipeInput("key", "two");
        assertThat(seen).containsSubsequence("one", "two");
    }

    @Test
    void aClosedOneRefusesReaders() {
        database.close();
        assertThat(databases.all()).isEmpty();
        assertThatThrownBy(() -> database.readCommitted(store -> store.get(KEY)))
                .isInstanceOf(Sessions.Unavailable.class);
    }

    @Test
    void scrubbingRemovesADeletedValueFromTheDisk() throws Exception {
        input.pipeInput("key", "hunter2");
        database.scrub(Instant.EPOCH);
        assertThat(isOnDisk("hunter2")).isTrue();

        input.pipeInput("key", (String) null);
        database.scrub(Instant.now().plusSeconds(60));
        assertThat(isOnDisk("hunter2")).isFalse();
    }

    private boolean isOnDisk(String text) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".sst")).toList()) {
                if (Files.readString(file, ISO_8859_1).contains(text)) {
                    return true;
                }
            }
            return false;
        }
    }

    private static final class Writer extends ContextualProcessor<byte[], byte[], Void, Void> {
        @Override
        public void process(Record<byte[], byte[]> record) {
            KeyValueStore<Bytes, byte[]> store = context().getStateStore(Databases.NAME);
            store.put(Bytes.wrap(record.key()), record.value());
        }
    }
}
