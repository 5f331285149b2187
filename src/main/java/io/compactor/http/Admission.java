package io.compactor.http;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Bounds the requests and the bytes that the server holds at once, and lets them drain at a stop. Thread-safe. */
final class Admission {
    private static final Duration LAST_WORDS = Duration.ofSeconds(1);

    /** Reading a body holds a thread, so slow senders must leave some for probes and for all else. */
    private static final int MOST_UPLOADS = 96;

    private final Semaphore uploads = new Semaphore(MOST_UPLOADS);
    private final int maxRequests;
    private final long maxBytes;
    private final Phase stopping = new Phase();
    private final Phase graceOver = new Phase();
    private int requests;
    private long bytes;

    Admission(int maxRequests, long maxBytes) {
        this.maxRequests = maxRequests;
        this.maxBytes = maxBytes;
    }

    /** Throws {@link ApiError} if the server takes nothing more. */
    synchronized Ticket admit() {
        if (stopping.begun) {
            throw ApiError.stopping();
        }
        if (requests >= maxRequests) {
            throw new ApiError(ApiError.Code.OVERLOADED, "the instance is at http.max_requests, " + maxRequests);
        }
        if (bytes >= maxBytes) {
            throw tooManyBytes();
        }
        requests++;
        return new Ticket();
    }

    /** A wait that can safely be cut short: it fails with {@link ApiError#stopping} as soon as a stop begins. */
    <T> CompletableFuture<T> untilStop(CompletableFuture<T> wait) {
        return stopping.cut(wait, ApiError::stopping);
    }

    /** A write, which may finish during a stop. Its outcome is unknown if the grace runs out first. */
    <T> CompletableFuture<T> untilGraceEnds(CompletableFuture<T> write) {
        return graceOver.cut(
                write, () -> ApiError.outcomeUnknown("the instance stopped while the event was under way"));
    }

    /** Admits nothing more, and returns once every request is answered, or soon after {@code grace}. */
    void drain(Duration grace) throws InterruptedException {
        stopping.begin();
        awaitIdle(grace);
        graceOver.begin();
        awaitIdle(LAST_WORDS);
    }

    boolean isStopping() {
        return stopping.begun;
    }

    synchronized int requests() {
        return requests;
    }

    synchronized long bytes() {
        return bytes;
    }

    private synchronized void awaitIdle(Duration longest) throws InterruptedException {
        long deadline = System.nanoTime() + longest.toNanos();
        while (requests > 0 && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }

    private ApiError tooManyBytes() {
        return new ApiError(ApiError.Code.OVERLOADED, "the instance is at http.max_bytes_in_flight, " + maxBytes);
    }

    /** One request's share. */
    final class Ticket {
        private long held;

        /** Throws {@link ApiError} if there is no room. A body that is alone always has room, so a retry can work. */
        void reserve(long more) {
            synchronized (Admission.this) {
                if (bytes > held && bytes + more > maxBytes) {
                    throw tooManyBytes();
                }
                charge(more);
            }
        }

        /** Throws {@link ApiError} if too many bodies are arriving. */
        void beginUpload() {
            if (!uploads.tryAcquire()) {
                throw new ApiError(ApiError.Code.OVERLOADED, MOST_UPLOADS + " bodies are arriving already");
            }
        }

        void endUpload() {
            uploads.release();
        }

        /** Counts bytes that exist already, such as a response, against the requests that come next. */
        void charge(long more) {
            synchronized (Admission.this) {
                held += more;
                bytes += more;
            }
        }

        void releaseBytes() {
            synchronized (Admission.this) {
                charge(-held);
            }
        }

        void release() {
            synchronized (Admission.this) {
                releaseBytes();
                if (--requests == 0) {
                    Admission.this.notifyAll();
                }
            }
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
