package io.compactor.records;

import java.util.function.Function;
import io.compactor.Internal;

import java.util.List;

/** One page of a list. */
public record Page<T>(List<T> data, boolean hasMore) {
    @Internal
    public <R> Page<R> map(Function<T, R> change) {
        return new Page<>(data.stream().map(change).toList(), hasMore);
    }
}
