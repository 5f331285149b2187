package io.compactor.topology.routing;

import java.time.Duration;
import java.time.Instant;
import java.util.function.LongConsumer;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessingContext;

/**
 * When a partition's timers run and its lease is renewed. Every tick costs a commit, so one comes only when either is due,
 * and at an instant that all partitions share. It belongs to the stream thread.
 */
public final class Ticks {
    private static final Duration SHORTEST_GAP = Duration.ofMillis(200);

    private final ProcessingContext context;
    private final long longestGap;
    private final LongConsumer tick;
    private Cancellable scheduled = () -> {};
    private long scheduledAt = Long.MAX_VALUE;

    /** {@code tick} gets the time, and must request the next one. */
    public Ticks(ProcessingContext context, Duration longestGap, LongConsumer tick) {
        this.context = context;
        this.longestGap = multipleAfter(longestGap.toMillis(), SHORTEST_GAP.toMillis());
        this.tick = tick;
    }

    /** Has a tick come soon after {@code dueMillis}, or after the longest gap if that is earlier. */
    public void request(long dueMillis) {
        long now = context.currentSystemTimeMs();
        long renewal = multipleAfter(now, longestGap);
        long at = dueMillis < renewal ? multipleAfter(Math.max(now, dueMillis), SHORTEST_GAP.toMillis()) : renewal;
        if (at < scheduledAt) {
            scheduled.cancel();
            scheduledAt = at;
            scheduled = context.schedule(
                    Instant.ofEpochMilli(at), Duration.ofMillis(longestGap), PunctuationType.WALL_CLOCK_TIME, time -> {
                        scheduledAt = Long.MAX_VALUE;
                        tick.accept(time);
                    });
        }
    }

    private static long multipleAfter(long value, long step) {
        return (value / step + 1) * step;
    }
}
