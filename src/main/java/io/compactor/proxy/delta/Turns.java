package io.compactor.proxy.delta;

import io.compactor.Internal;
import io.compactor.session.Sessions;
import io.compactor.transcript.RawJson;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The last turns of each client's conversation, in this instance's memory, by cursor. The store cannot serve, since it
 * holds what items mean and not the bytes that a request gave them. Thread-safe.
 *
 * <p>A cursor starts with its home: a key that the sessions' routing leads to this instance. So any instance finds the
 * one that can continue it, and no address comes from a client.
 */
@Internal
public final class Turns {
    /** A retry, and calls that run side by side, continue a turn that is not the last. */
    static final int KEPT_TURNS = 4;

    static final Duration KEPT_IDLE = Duration.ofHours(1);

    private static final Pattern CURSOR = Pattern.compile("([0-9]{1,4})\\.([0-9a-f]{32})\\.[0-9a-f]{16}");
    private static final int HOMES = 1024;
    private static final int BYTES_PER_PART = 48;
    private static final int BYTES_PER_FIELD = 256;
    private static final int BYTES_PER_TURN = 512;

    private final Sessions routing;
    private final long mostBytes;
    private final LongSupplier nanoTime;
    private final SecureRandom random = new SecureRandom();
    /** Least recently used first. A cache that goes by frequency would keep finished conversations before new ones. */
    private final Map<Key, Chain> chains = new LinkedHashMap<>();

    private long bytes;
    private volatile int home;

    /** A request as its client had it, and what was prepared from it. */
    public record Turn(String cursor, RequestParts request, Outline prepared) {}

    private record Key(String tenant, String chain) {}

    /** Turns that continue one another, and so share most of their parts. The oldest comes first. */
    private record Chain(List<Turn> turns, long bytes, long usedAt) {}

    public Turns(Sessions routing, long mostBytes, LongSupplier nanoTime) {
        this.routing = routing;
        this.mostBytes = mostBytes;
        this.nanoTime = nanoTime;
    }

    /** The key whose owner gave out {@code cursor}, unless partitions have moved since. Empty if it is no cursor. */
    public static Optional<String> homeOf(String cursor) {
        return partOf(cursor, 1);
    }

    /** Whether a request of this length may be kept. No conversation takes more than half of the room. */
    public boolean takes(long requestBytes) {
        return requestBytes <= mostBytes / 2;
    }

    public synchronized Optional<Turn> find(String tenant, String cursor) {
        evict();
        return partOf(cursor, 2).map(chain -> chains.get(new Key(tenant, chain))).stream()
                .flatMap(chain -> chain.turns.stream())
                .filter(turn -> turn.cursor.equals(cursor))
                .findFirst();
    }

    /** Returns the new turn's cursor, or null if it is too large or other instances could not find it. */
    public @Nullable String keep(String tenant, @Nullable Turn earlier, RequestParts request, Outline prepared) {
        if (!findHome()) {
            return null;
        }
        String chain = earlier == null ? token(16) : partOf(earlier.cursor, 2).orElseThrow();
        Turn turn = new Turn(home + "." + chain + "." + token(8), request, prepared);
        return add(new Key(tenant, chain), earlier, turn) ? turn.cursor : null;
    }

    private synchronized boolean add(Key key, @Nullable Turn earlier, Turn turn) {
        List<Turn> turns = new ArrayList<>();
        Chain before = chains.remove(key);
        if (before != null) {
            bytes -= before.bytes;
            turns.addAll(before.turns);
        }
        if (earlier != null) {
            turns.removeIf(other -> other.cursor.equals(earlier.cursor));
            turns.add(earlier);
        }
        turns.add(turn);
        while (!turns.isEmpty()) {
            long size = turns.size() > KEPT_TURNS ? Long.MAX_VALUE : bytesOf(turns);
            if (takes(size)) {
                chains.put(key, new Chain(turns, size, nanoTime.getAsLong()));
                bytes += size;
                evict();
                return true;
            }
            turns.remove(0);
        }
        return false;
    }

    private void evict() {
        long now = nanoTime.getAsLong();
        for (Iterator<Chain> oldest = chains.values().iterator(); oldest.hasNext(); ) {
            Chain chain = oldest.next();
            if (bytes <= mostBytes && now - chain.usedAt < KEPT_IDLE.toNanos()) {
                return;
            }
            oldest.remove();
            bytes -= chain.bytes;
        }
    }

    private static long bytesOf(List<Turn> turns) {
        Set<RawJson> parts = Collections.newSetFromMap(new IdentityHashMap<>());
        long lists = 0;
        for (Turn turn : turns) {
            turn.request.values().forEach(parts::add);
            lists += BYTES_PER_TURN
                    + (long) Long.BYTES * turn.request.listed().size()
                    + turn.prepared.items().bytes().length
                    + turn.request.fields().keySet().stream()
                            .mapToLong(name -> BYTES_PER_FIELD + 4L * name.length())
                            .sum();
        }
        return lists
                + parts.stream()
                        .mapToLong(part -> part.length() + BYTES_PER_PART)
                        .sum();
    }

    /** False for an instance that owns no partition. While routing is unknown, the last home serves. */
    private boolean findHome() {
        int last = home;
        try {
            for (int step = 0; step < HOMES; step++) {
                int key = (last + step) % HOMES;
                if (routing.ownerOf(Integer.toString(key)).isEmpty()) {
                    home = key;
                    return true;
                }
            }
            return false;
        } catch (Sessions.Unavailable moving) {
            return true;
        }
    }

    private String token(int length) {
        byte[] token = new byte[length];
        random.nextBytes(token);
        return HexFormat.of().formatHex(token);
    }

    private static Optional<String> partOf(String cursor, int group) {
        return Optional.of(CURSOR.matcher(cursor)).filter(Matcher::matches).map(parts -> parts.group(group));
    }
}
