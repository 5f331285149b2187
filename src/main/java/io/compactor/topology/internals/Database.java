package io.compactor.topology.internals;

import io.compactor.session.Sessions;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.apache.kafka.streams.state.internals.RocksDBStore;
import org.jspecify.annotations.Nullable;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/**
 * One partition's RocksDB: Kafka Streams' own store, with three things that its public API lacks. It tells when it has
 * committed, it does not close under a reader (which would crash the JVM), and it can be flushed and compacted.
 */
public final class Database extends RocksDBStore {
    private static final Field HANDLE = handleField();

    private final Map<Integer, Database> registry;
    private final ReentrantReadWriteLock inUse = new ReentrantReadWriteLock();
    private final Object compactionLock = new Object();
    private volatile Runnable onCommit = () -> {};
    private @Nullable CompactRangeOptions compaction;
    private boolean closing;
    private int partition = -1;

    public Database(String name, String metricsScope, Map<Integer, Database> registry) {
        super(name, metricsScope);
        this.registry = registry;
    }

    private static Field handleField() {
        try {
            Field field = RocksDBStore.class.getDeclaredField("db");
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException e) {
            throw new LinkageError("this version of Kafka Streams keeps its RocksDB elsewhere", e);
        }
    }

    @Override
    public void init(StateStoreContext context, StateStore root) {
        inUse.writeLock().lock();
        try {
            super.init(context, root);
            synchronized (compactionLock) {
                closing = false;
            }
            partition = context.taskId().partition();
            registry.put(partition, this);
        } finally {
            inUse.writeLock().unlock();
        }
    }

    /** {@code listener} runs on the stream thread, once a transaction is durable and readers can see it. */
    public void onCommit(Runnable listener) {
        onCommit = listener;
    }

    @Override
    public synchronized void commit(Map<TopicPartition, Long> changelogOffsets) {
        super.commit(changelogOffsets);
        onCommit.run();
    }

    /** Runs a query on what is committed. Any thread may call it. */
    public <T> T readCommitted(Function<ReadOnlyKeyValueStore<Bytes, byte[]>, T> query) {
        inUse.readLock().lock();
        try {
            if (!isOpen()) {
                throw new Sessions.Unavailable("the session's partition is moving");
            }
            return query.apply(readOnly(IsolationLevel.READ_COMMITTED));
        } finally {
            inUse.readLock().unlock();
        }
    }

    /**
     * Removes deleted values from the disk. It flushes the memtables, which Streams never does for an idle store, and
     * compacts the store if a file is older than {@code rewriteBefore}. Any thread may call it.
     */
    public void scrub(Instant rewriteBefore) throws RocksDBException, IOException, IllegalAccessException {
        inUse.readLock().lock();
        try {
            if (!isOpen()) {
                return;
            }
            RocksDB db = (RocksDB) HANDLE.get(this);
            // Unlike `flush`, this covers every column family: the data, and the offset to restore from.
            db.getLiveFiles(/* flushMemtable= */ true);
            // At start-up Streams discards a task's directory by its age, but nothing else keeps that up to date.
            Files.setLastModifiedTime(dbDir.getParentFile().getParentFile().toPath(), FileTime.from(Instant.now()));
            if (db.getLiveFilesMetaData().stream()
                    .filter(file -> Arrays.equals(file.columnFamilyName(), RocksDB.DEFAULT_COLUMN_FAMILY))
                    .mapToLong(file -> new File(file.path(), file.fileName()).lastModified())
                    .anyMatch(written -> written > 0 && written < rewriteBefore.toEpochMilli())) {
                rewrite(db);
            }
        } finally {
            inUse.readLock().unlock();
        }
    }

    private void rewrite(RocksDB db) throws RocksDBException {
        try (CompactRangeOptions options = new CompactRangeOptions()) {
            options.setBottommostLevelCompaction(CompactRangeOptions.BottommostLevelCompaction.kForce);
            options.setExclusiveManualCompaction(false);
            // Allocates the flag, which RocksDB only sees if it exists before the compaction starts.
            options.setCanceled(false);
            synchronized (compactionLock) {
                if (closing) {
                    return;
                }
                compaction = options;
            }
            try {
                db.compactRange(null, null, null, options);
            } catch (RocksDBException e) {
                if (!options.canceled()) {
                    throw e;
                }
            } finally {
                synchronized (compactionLock) {
                    compaction = null;
                }
            }
        }
    }

    @Override
    @SuppressWarnings(
            "UnsynchronizedOverridesSynchronized") // Waiting for readers with the monitor held could deadlock.
    public void close() {
        registry.remove(partition, this);
        synchronized (compactionLock) {
            closing = true;
            if (compaction != null) {
                compaction.setCanceled(true);
            }
        }
        inUse.writeLock().lock();
        try {
            super.close();
        } finally {
            inUse.writeLock().unlock();
        }
    }
}
