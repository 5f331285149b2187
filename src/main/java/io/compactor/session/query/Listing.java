package io.compactor.session.query;

import io.compactor.Internal;
import io.compactor.records.Page;
import io.compactor.records.SessionIds;
import io.compactor.session.StoreReader;
import io.compactor.session.store.Keys;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lists the ids of the sessions that have a {@code wanted} value under a key of this {@code kind}. */
@Internal
public record Listing(StoreReader store, byte kind, Predicate<byte[]> wanted) {
    public Page<String> ids(String prefix, @Nullable String after, int limit) {
        byte[] first = Keys.named(kind, prefix);
        byte[] until = Keys.afterAll(first);
        byte[] resumed = after == null ? first : Keys.after(Keys.named(kind, after));
        byte[] from = Arrays.compareUnsigned(resumed, first) > 0 ? resumed : first;
        List<String> ids = new ArrayList<>();
        while (Arrays.compareUnsigned(from, until) < 0) {
            store.scan(from, until, (key, value) -> {
                boolean hidden = hides(prefix, Keys.nameOf(key));
                if (hidden || wanted.test(value)) {
                    ids.add(Keys.nameOf(key));
                }
                return ids.size() <= limit && !hidden;
            });
            if (ids.isEmpty() || !hides(prefix, ids.get(ids.size() - 1))) {
                break;
            }
            String own = ids.remove(ids.size() - 1);
            from = Keys.afterAll(
                    Keys.named(kind, own.substring(0, own.indexOf(SessionIds.RESERVED)) + SessionIds.RESERVED));
        }
        return new Page<>(ids.stream().limit(limit).toList(), ids.size() > limit);
    }

    /** The service's own state is listed only for a prefix that asks for it. */
    private static boolean hides(String prefix, String id) {
        return SessionIds.isReserved(id) && !SessionIds.isReserved(prefix);
    }
}
