package io.compactor.bench;

/**
 * How much is measured. What defines a figure, such as 10,000 items or 100,000 sessions, is the same at every scale.
 *
 * @param repeats of a measure that takes a few seconds
 * @param slowRepeats of one that waits for a slow model or a slow baseline
 * @param sessions in the measure of throughput; the other measures of CPU take a share of it
 * @param turns in one repeat of the measure of latency
 * @param warmUpSeconds of load for each contender, since on few cores the JIT compiler needs about a minute
 */
record Scale(int repeats, int slowRepeats, int sessions, int turns, int warmUpSeconds) {
    static final Scale FULL = new Scale(5, 3, 480, 300, 50);
    static final Scale QUICK = new Scale(3, 1, 160, 100, 15);
}
