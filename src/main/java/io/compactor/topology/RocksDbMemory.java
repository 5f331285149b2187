package io.compactor.topology;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.CompressionType;
import org.rocksdb.IndexType;
import org.rocksdb.LRUCache;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBufferManager;

/** One budget for the blocks, indexes, filters and write buffers of all stores. Close it after them. */
public final class RocksDbMemory implements AutoCloseable {
    /** The Streams property that carries this object to {@link Setter}. */
    static final String PROPERTY = "compactor.rocksdb.memory";

    private final Cache cache;
    private final WriteBufferManager writeBuffers;

    RocksDbMemory(long bytes, Path stateDir) {
        loadLibrary(stateDir);
        cache = new LRUCache(bytes, -1, /* strictCapacityLimit= */ false, /* highPriPoolRatio= */ 0.2);
        writeBuffers = new WriteBufferManager(bytes / 2, cache);
    }

    /** The library is unpacked under a fixed name, so that killed processes leave no copies behind. */
    private static void loadLibrary(Path stateDir) {
        String chosen = System.getenv().getOrDefault("ROCKSDB_SHAREDLIB_DIR", "");
        try {
            Path directory = Files.createDirectories(chosen.isEmpty() ? stateDir.resolve("lib") : Path.of(chosen));
            NativeLibraryLoader.getInstance()
                    .loadLibrary(directory.toAbsolutePath().toString());
            RocksDB.loadLibrary();
        } catch (IOException | RuntimeException | UnsatisfiedLinkError e) {
            throw new PipelineException(
                    "cannot load RocksDB, which needs libstdc++ and a directory that allows execution "
                            + "(ROCKSDB_SHAREDLIB_DIR): " + e.getMessage(),
                    e);
        }
    }

    long usedBytes() {
        return cache.getUsage();
    }

    @Override
    public void close() {
        writeBuffers.close();
        cache.close();
    }

    /** Kafka Streams makes one for each store, by reflection. */
    public static final class Setter implements RocksDBConfigSetter {
        @Override
        public void setConfig(String store, Options options, Map<String, Object> properties) {
            RocksDbMemory memory = (RocksDbMemory) Objects.requireNonNull(properties.get(PROPERTY));
            BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
            table.setBlockCache(memory.cache);
            table.setBlockSize(16 * 1024);
            table.setCacheIndexAndFilterBlocks(true);
            table.setCacheIndexAndFilterBlocksWithHighPriority(true);
            // A partitioned index and filter keep one large file from pushing everything else out of the cache.
            table.setIndexType(IndexType.kTwoLevelIndexSearch);
            table.setPartitionFilters(true);
            table.setPinTopLevelIndexAndFilter(true);
            options.setTableFormatConfig(table);
            options.setWriteBufferManager(memory.writeBuffers);
            options.setCompressionType(CompressionType.LZ4_COMPRESSION);
            // Every new event id is looked up and not found.
            options.setOptimizeFiltersForHits(false);
            options.setMemtableWholeKeyFiltering(true);
            options.setMemtablePrefixBloomSizeRatio(0.01);
            options.setKeepLogFileNum(2);
        }

        @Override
        public void close(String store, Options options) {
            // The cache and the write buffers are shared, and outlive the store.
        }
    }
}
