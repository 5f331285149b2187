package io.compactor.records;

import java.util.List;

/** One page of a list. */
public record Page<T>(List<T> data, boolean hasMore) {}
