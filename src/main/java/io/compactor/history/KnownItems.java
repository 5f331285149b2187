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
 * so only its new items are parsed. Tenants share nothing, so that no timing tells one what another has sent.
 */
final class KnownItems {
    private static final int ENTRY_BYTES = 300;
    private static final int ID_BYTES = 100;
    private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 64;

    private static final Cache<Key, Reading> READINGS = Caffeine.newBuilder()
            .maximumSize(MOST_BYTES / ENTRY_BYTES)
            .executor(Runnable::run)
            .build();
    private static final Cache<Key, Facts> FACTS = Caffeine.newBuilder()
            .maximumWeight(MOST_BYTES)
            .weigher((Key key, Facts facts) -> bytesOf(facts))
            .executor(Runnable::run)
            .build();

    private final MessageDigest digest = Hashes.digest();
    private final byte[] scope;

    record Key(long high, long low) {}

    /** What matching needs of an item: whether it confirms the user's words before it, and the hashes of {@link Meaning}. */
    record Reading(boolean confirms, byte[] hash, byte[] callsHash) {}

    KnownItems(String tenant, Format format) {
        scope = digest.digest((format.name() + "/" + tenant).getBytes(UTF_8));
    }

    /** One thread at a time. */
    Key keyOf(byte[] body, int start, int end) {
        digest.update(scope);
        digest.update(body, start, end - start);
        ByteBuffer hash = ByteBuffer.wrap(digest.digest());
        return new Key(hash.getLong(), hash.getLong());
    }

    static @Nullable Reading reading(Key key) {
        return READINGS.getIfPresent(key);
    }

    static void remember(Key key, Reading reading) {
        READINGS.put(key, reading);
    }

    static Facts facts(Key key, Supplier<Facts> read) {
        return FACTS.get(key, absent -> read.get());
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
