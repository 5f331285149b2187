package io.compactor.records.tenant;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * A token bucket that starts full, holds one period's amount, and may be overdrawn, since the size of a model call is
 * known only afterwards. Thread-safe.
 */
public final class TokenBucket {
    private final double capacity;
    private final double perNano;
    private final LongSupplier nanoClock;
    private double left;
    private long filledAt;

    public TokenBucket(long amount, Duration period, LongSupplier nanoClock) {
        this.capacity = (double) amount;
        this.perNano = capacity / (double) period.toNanos();
        this.nanoClock = nanoClock;
        this.left = capacity;
        this.filledAt = nanoClock.getAsLong();
    }

    /** Takes {@code amount} if that much is left, or if the bucket is full, so that no amount is too large for ever. */
    public synchronized boolean tryTake(long amount) {
        boolean granted = timeUntil(amount).isZero();
        if (granted) {
            left -= (double) amount;
        }
        return granted;
    }

    /** Takes {@code amount} whatever is left. A negative one gives back. */
    public synchronized void settle(long amount) {
        refill();
        left = Math.min(capacity, left - (double) amount);
    }

    /** How long it takes until {@link #tryTake} would grant {@code amount}. */
    public synchronized Duration timeUntil(long amount) {
        refill();
        return Duration.ofNanos((long) Math.ceil(Math.max(0, Math.min((double) amount, capacity) - left) / perNano));
    }

    private void refill() {
        long now = nanoClock.getAsLong();
        left = Math.min(capacity, left + (double) (now - filledAt) * perNano);
        filledAt = now;
    }
}
