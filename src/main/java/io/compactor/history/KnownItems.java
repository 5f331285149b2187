package io.compactor.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.compactor.session.match.Hashes;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Format;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What recent requests' items have turned out to be, by the hash of their bytes. Each request repeats the one before, and
 * so only its new items are parsed. Tenants share nothing, so that no timing tells one what another has sent. Thread-safe.
 */
final class KnownItems {
    private static final int ENTRY_BYTES = 300;
    private static final int ID_BYTES = 100;
    private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 64;

    private final Cache<Key, Reading> readings = Caffeine.newBuilder()
            .maximumSize(MOST_BYTES / ENTRY_BYTES)
            .executor(Runnable::run)
            .build();
    private final Cache<Key, Facts> facts = Caffeine.newBuilder()
            .maximumWeight(MOST_BYTES)
            .weigher((Key key, Facts known) -> bytesOf(known))
            .executor(Runnable::run)
            .build();

    record Key(long high, long low) {}

    /** What matching needs of an item: whether it confirms the user's words before it, and the hashes of {@link Meaning}. */
    record Reading(boolean confirms, byte[] hash, byte[] callsHash) {}

    /** Makes the keys of one request. */
    static final class Hasher {
        private final MessageDigest digest = Hashes.digest();
        private final byte[] scope;

        Hasher(String tenant, Format format) {
            scope = digest.digest((format.name() + "/" + tenant).getBytes(UTF_8));
        }

        Key keyOf(byte[] body, int start, int end) {
            digest.update(scope);
            digest.update(body, start, end - start);
            ByteBuffer hash = ByteBuffer.wrap(digest.digest());
            return new Key(hash.getLong(), hash.getLong());
        }
    }

    @Nullable
    Reading reading(Key key) {
        return readings.getIfPresent(key);
    }

    void remember(Key key, Reading reading) {
        readings.put(key, reading);
    }

    Facts facts(Key key, Supplier<Facts> read) {
        return facts.get(key, absent -> read.get());
    }

    private static int bytesOf(Facts facts) {
        return ENTRY_BYTES
                + Stream.concat(
                                facts.calls().stream().map(call -> call.id() + call.name() + call.type()),
                                facts.results().stream())
                        .mapToInt(id -> ID_BYTES + 2 * id.length())
                        .sum();
    }
}
