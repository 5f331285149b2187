package io.compactor.resilience;

import io.compactor.resilience.fleet.Patience;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Threads that go on until they are told to finish, and whose failures the test hears of. */
final class Loops implements AutoCloseable {
    interface Loop {
        void run() throws Exception;
    }

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final CountDownLatch finishing = new CountDownLatch(1);
    private final List<Future<?>> running = new CopyOnWriteArrayList<>();

    void start(Loop loop) {
        running.add(threads.submit(() -> {
            loop.run();
            return null;
        }));
    }

    /** Pauses, and is false once the loops should finish. */
    boolean goOnAfter(long millis) throws InterruptedException {
        return !finishing.await(millis, TimeUnit.MILLISECONDS);
    }

    /** Throws what has stopped a loop. */
    void check() {
        for (Future<?> loop : running) {
            try {
                if (loop.isDone()) {
                    loop.get();
                }
            } catch (ExecutionException | InterruptedException e) {
                throw new IllegalStateException("a thread of the test failed: " + e.getMessage(), e);
            }
        }
    }

    /** {@code check} ends the wait by throwing. */
    void finish(Runnable check) {
        finishing.countDown();
        Patience.waitFor("the last answers", check).until(() -> running.stream().allMatch(Future::isDone));
        check();
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
