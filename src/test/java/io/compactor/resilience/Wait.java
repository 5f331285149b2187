package io.compactor.resilience;

/** A span of the wall clock, in milliseconds. */
record Wait(long start, long end) {
    double seconds() {
        return (end - start) / 1000.0;
    }
}
