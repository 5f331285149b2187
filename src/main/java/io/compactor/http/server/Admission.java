package io.compactor.http.server;

import io.compactor.Internal;
import io.compactor.http.HttpSettings;
import io.compactor.session.Caller;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the requests and the bytes that the server holds at once, and lets them drain at a stop. Thread-safe.
 *
 * <p>Three rules keep anyone from starving the rest. A quarter of the bytes is kept for small requests. No token takes
 * all of a {@link Budget}. And when room is short, the requests whose clients have stalled are ended.
 */
@Internal
public final class Admission {
    /** A client that moves less than this within {@link #STALL} has stalled. */
    static final int STEP_BYTES = 64 * 1024;

    private static final Duration STALL = Duration.ofSeconds(2);
    private static final Duration LONGEST_QUEUE = Duration.ofSeconds(5);
    private static final Duration QUEUE_CHECK = Duration.ofMillis(250);
    private static final Duration LAST_WORDS = Duration.ofSeconds(1);

    private final int maxRequests;
    private final long maxBytes;
    private final long smallBytes;
    private final Budget requests;
    private final Budget small;
    private final Budget general;
    private final Executor pool;
    private final Set<Ticket> transfers = new HashSet<>();
    private final List<Claim> queue = new ArrayList<>();
    private final Phase stopping = new Phase();
    private final Phase graceOver = new Phase();
    private boolean checkScheduled;

    /** An answer that waits for room. {@code turn} counts the claims for its session that were there before it. */
    private record Claim(
            Ticket ticket, String sessionId, long bytes, long turn, long since, CompletableFuture<Void> granted) {}

    /** {@code pool} must not run a task on the thread that hands it over, which holds this object's lock. */
    public Admission(HttpSettings settings, Executor pool) {
        boolean severalCallers = settings.tokens().size() > 1;
        this.maxRequests = settings.maxRequests();
        this.maxBytes = settings.maxBytesInFlight();
        this.smallBytes = maxBytes / 64;
        this.requests = new Budget(maxRequests, severalCallers);
        this.small = new Budget(maxBytes / 4, severalCallers);
        this.general = new Budget(maxBytes - maxBytes / 4, severalCallers);
        this.pool = pool;
    }

    /** Throws {@link ApiError} if the server takes nothing more. */
    synchronized Ticket admit(Caller caller) {
        if (stopping.begun) {
            throw ApiError.stopping();
        }
        if (!requests.fits(caller, 1) && !(endStalled() && requests.fits(caller, 1))) {
            throw overloaded("http.max_requests", maxRequests);
        }
        requests.take(caller, 1);
        return new Ticket(caller);
    }

    /** A wait that can safely be cut short: it fails with {@link ApiError#stopping} as soon as a stop begins. */
    public <T> CompletableFuture<T> untilStop(CompletableFuture<T> wait) {
        return stopping.cut(wait, ApiError::stopping);
    }

    /** A write, which may finish during a stop. Its outcome is unknown if the grace runs out first. */
    public <T> CompletableFuture<T> untilGraceEnds(CompletableFuture<T> write) {
        return graceOver.cut(
                write, () -> ApiError.outcomeUnknown("the instance stopped while the event was under way"));
    }

    /** Admits nothing more, and returns once every request is answered, or soon after {@code grace}. */
    public void drain(Duration grace) throws InterruptedException {
        stopping.begin();
        awaitIdle(grace);
        graceOver.begin();
        awaitIdle(LAST_WORDS);
    }

    public boolean isStopping() {
        return stopping.begun;
    }

    synchronized long requests() {
        return requests.used();
    }

    synchronized long bytes() {
        return small.used() + general.used();
    }

    private synchronized void awaitIdle(Duration longest) throws InterruptedException {
        long deadline = System.nanoTime() + longest.toNanos();
        while (requests.used() > 0 && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }

    /** Returns whether any client had stalled. */
    private boolean endStalled() {
        long now = System.nanoTime();
        List<Ticket> stalled = transfers.stream()
                .filter(ticket -> now - ticket.lastStep > STALL.toNanos())
                .toList();
        for (Ticket ticket : stalled) {
            pool.execute(ticket.abort);
            ticket.release();
        }
        return !stalled.isEmpty();
    }

    private void serveQueue() {
        queue.removeIf(claim -> {
            boolean fits = claim.ticket.tryHold(claim.bytes);
            if (fits) {
                pool.execute(() -> claim.granted.complete(null));
            }
            return fits;
        });
    }

    private void scheduleCheck() {
        if (!checkScheduled && !queue.isEmpty()) {
            checkScheduled = true;
            CompletableFuture.delayedExecutor(QUEUE_CHECK.toMillis(), TimeUnit.MILLISECONDS, pool)
                    .execute(this::checkQueue);
        }
    }

    private synchronized void checkQueue() {
        checkScheduled = false;
        if (!queue.isEmpty()) {
            endStalled();
        }
        long now = System.nanoTime();
        queue.removeIf(claim -> {
            boolean late = now - claim.since > LONGEST_QUEUE.toNanos();
            if (late) {
                pool.execute(() -> claim.granted.completeExceptionally(tooManyBytes()));
            }
            return late;
        });
        scheduleCheck();
    }

    private ApiError tooManyBytes() {
        return overloaded("http.max_bytes_in_flight", maxBytes);
    }

    private static ApiError overloaded(String setting, long value) {
        return new ApiError(
                ApiError.Code.OVERLOADED, "the instance, or this token's share of it, is at " + setting + ", " + value);
    }

    /** One request's share. It holds one amount of bytes at a time: first for its body, then for its answer. */
    public final class Ticket {
        private final Caller caller;
        private Budget budget = small;
        private long held;
        private boolean released;
        private Runnable abort = () -> {};
        private volatile long lastStep;

        private Ticket(Caller caller) {
            this.caller = caller;
        }

        /** For a body that is arriving. Throws {@link ApiError} if there is no room. */
        public void hold(long bytes) {
            synchronized (Admission.this) {
                // A buffer grows only when the body has doubled, and the request that asks must not end itself.
                step();
                // Large bodies that each gave back the room they waited for would all start, and none finish.
                boolean reserved = budget == general && bytes <= held;
                if (!reserved && !tryHold(bytes) && !(endStalled() && tryHold(bytes))) {
                    throw tooManyBytes();
                }
            }
        }

        /**
         * For an answer that is yet to be built. It gives back what it held, and completes once there is room, or
         * fails with {@link ApiError}. Sessions take turns, so that a crowd at one of them does not hold up the others.
         */
        public CompletableFuture<Void> awaitRoom(String sessionId, long bytes) {
            synchronized (Admission.this) {
                releaseBytes();
                if (tryHold(bytes)) {
                    return CompletableFuture.completedFuture(null);
                }
                long turn = queue.stream()
                        .filter(claim -> claim.sessionId.equals(sessionId))
                        .mapToLong(claim -> claim.turn + 1)
                        .max()
                        .orElse(0);
                Claim claim = new Claim(this, sessionId, bytes, turn, System.nanoTime(), new CompletableFuture<>());
                queue.add(claim);
                queue.sort(Comparator.comparingLong(Claim::turn));
                scheduleCheck();
                return claim.granted;
            }
        }

        /** For bytes that exist already, and so count whether they fit or not. */
        void count(long bytes) {
            synchronized (Admission.this) {
                long before = held;
                if (!tryHold(bytes)) {
                    move(general, bytes);
                }
                if (bytes < before) {
                    serveQueue();
                }
            }
        }

        public void releaseBytes() {
            count(0);
        }

        /** The request waits for its client from here on. {@code abort} ends it if it stalls while room is short. */
        void beginTransfer(Runnable abort) {
            synchronized (Admission.this) {
                this.abort = abort;
                step();
                transfers.add(this);
            }
        }

        /** The client has moved another {@link #STEP_BYTES}. */
        void step() {
            lastStep = System.nanoTime();
        }

        void endTransfer() {
            synchronized (Admission.this) {
                transfers.remove(this);
            }
        }

        /** May be called more than once. */
        void release() {
            synchronized (Admission.this) {
                endTransfer();
                if (!released) {
                    releaseBytes();
                    released = true;
                    requests.take(caller, -1);
                    Admission.this.notifyAll();
                }
            }
        }

        private boolean tryHold(long bytes) {
            budget.take(caller, -held);
            Budget roomy = budgetFor(bytes);
            budget.take(caller, held);
            if (roomy != null) {
                move(roomy, bytes);
            }
            return roomy != null;
        }

        private @Nullable Budget budgetFor(long bytes) {
            if (bytes == 0 || (bytes <= smallBytes && small.fits(caller, bytes))) {
                return small;
            }
            return general.fits(caller, bytes) ? general : null;
        }

        private void move(Budget to, long bytes) {
            budget.take(caller, -held);
            budget = to;
            held = released ? 0 : bytes;
            budget.take(caller, held);
        }
    }

    /** A step of the stop, with the futures that it ends. */
    private static final class Phase {
        private final Set<Runnable> cuts = ConcurrentHashMap.newKeySet();
        private volatile boolean begun;

        <T> CompletableFuture<T> cut(CompletableFuture<T> work, Supplier<ApiError> error) {
            CompletableFuture<T> copy = work.copy();
            Runnable cut = () -> copy.completeExceptionally(error.get());
            cuts.add(cut);
            if (begun) {
                cut.run();
            }
            return copy.whenComplete((value, failure) -> cuts.remove(cut));
        }

        void begin() {
            begun = true;
            cuts.forEach(Runnable::run);
        }
    }
}
