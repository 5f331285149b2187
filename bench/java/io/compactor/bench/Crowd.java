package io.compactor.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/** Runs tasks side by side. */
final class Crowd {
    private Crowd() {}

    /** Starts one task every {@code gap}, whether or not earlier ones are done, and returns their results in order. */
    static <T> List<T> run(List<Callable<T>> tasks, Duration gap) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Future<T>> started = new ArrayList<>();
            long due = System.nanoTime();
            for (Callable<T> task : tasks) {
                while (due - System.nanoTime() > 0) {
                    LockSupport.parkNanos(due - System.nanoTime());
                }
                started.add(threads.submit(task));
                due += gap.toNanos();
            }
            List<T> results = new ArrayList<>();
            for (Future<T> task : started) {
                results.add(task.get());
            }
            return results;
        } finally {
            threads.shutdownNow();
        }
    }
}
