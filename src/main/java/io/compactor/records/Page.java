package io.compactor.records;

import io.compactor.Internal;
import java.util.List;
import java.util.function.Function;

/** One page of a list. */
public record Page<T>(List<T> data, boolean hasMore) {
    @Internal
    public <R> Page<R> map(Function<T, R> change) {
        return new Page<>(data.stream().map(change).toList(), hasMore);
    }
}
