package io.compactor.session.query;

import io.compactor.Internal;
import io.compactor.records.Page;
import io.compactor.session.state.Seqs;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Fills a page until it has as many rows or bytes as it may. */
@Internal
public record Pages(Seqs positions, @Nullable Long after, int limit, boolean descending) {
    public <T> Page<T> fill(LongFunction<T> rowAt, ToLongFunction<T> size, long mostSize) {
        List<T> rows = new ArrayList<>();
        long at = positions.step(after, descending);
        for (long used = 0; at != 0 && rows.size() < limit && used < mostSize; at = positions.step(at, descending)) {
            rows.add(rowAt.apply(at));
            used += size.applyAsLong(rows.get(rows.size() - 1));
        }
        return new Page<>(rows, at != 0);
    }
}
