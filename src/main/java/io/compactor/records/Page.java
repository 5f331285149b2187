package io.compactor.records;

import io.compactor.Internal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One page of a list. */
public record Page<T>(List<T> data, boolean hasMore) {
    @Internal
    public <R> Page<R> map(Function<T, R> change) {
        return new Page<>(data.stream().map(change).toList(), hasMore);
    }

    /** The first {@code limit} rows that are {@code wanted}. {@code after} gives the page that follows a row, or the first for null. */
    @Internal
    public static <T> Page<T> filtered(Function<@Nullable T, Page<T>> after, Predicate<T> wanted, int limit) {
        List<T> rows = new ArrayList<>();
        Page<T> page = after.apply(null);
        while (true) {
            page.data.stream().filter(wanted).forEach(rows::add);
            if (rows.size() >= limit || !page.hasMore || page.data.isEmpty()) {
                return new Page<>(rows.stream().limit(limit).toList(), rows.size() > limit || page.hasMore);
            }
            page = after.apply(page.data.get(page.data.size() - 1));
        }
    }
}
