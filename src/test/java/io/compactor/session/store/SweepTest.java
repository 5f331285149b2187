package io.compactor.session.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.session.MemoryStore;
import io.compactor.session.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

class SweepTest {
    private final CountingStore store = new CountingStore();
    private final Sweep sweep = new Sweep(store, Keys.TIMER);
    private final List<Long> fired = new ArrayList<>();

    @Test
    void scansOnlyWhenAKeyIsDue() {
        add(500);
        runAt(1, due -> {});
        int scans = store.scans;

        runAt(200, due -> {});
        runAt(499, due -> {});
        assertThat(store.scans).isEqualTo(scans);

        runAt(500, due -> {});
        assertThat(fired).containsExactly(500L);
        scans = store.scans;
        runAt(1_000_000, due -> {});
        assertThat(store.scans).isEqualTo(scans);
    }

    @Test
    void aKeyThatAnActionAddsIsNotPassedOverForALaterOne() {
        add(10);
        add(500);

        runAt(100, due -> add(200));
        runAt(200, due -> {});

        assertThat(fired).containsExactly(10L, 200L);
    }

    private void add(long due) {
        store.put(Keys.timed(Keys.TIMER, due, new byte[] {1}), new byte[] {1});
        sweep.added(Keys.timed(Keys.TIMER, due, new byte[0]));
    }

    private void runAt(long time, LongConsumer action) {
        sweep.run(time, () -> true, key -> {
            store.delete(key);
            fired.add(Keys.timeOf(key));
            action.accept(Keys.timeOf(key));
            return true;
        });
    }

    private static final class CountingStore implements Store {
        private final MemoryStore entries = new MemoryStore();
        int scans;

        @Override
        public void scan(byte[] from, byte[] until, BiPredicate<byte[], byte[]> visitor) {
            scans++;
            entries.scan(from, until, visitor);
        }

        @Override
        public byte[] get(byte[] key) {
            return entries.get(key);
        }

        @Override
        public void put(byte[] key, byte[] value) {
            entries.put(key, value);
        }

        @Override
        public void delete(byte[] key) {
            entries.delete(key);
        }
    }
}
