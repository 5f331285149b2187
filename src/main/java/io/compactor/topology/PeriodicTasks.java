package io.compactor.topology;

import io.compactor.concurrent.Daemons;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Periodic work that must stay off the stream threads. A task that fails is counted, logged once, and tried again. */
final class PeriodicTasks implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicTasks.class);
    private static final Duration LONGEST_RETRY = Duration.ofMinutes(1);

    private final ScheduledExecutorService threads = new ScheduledThreadPoolExecutor(4, new Daemons("compactor-tasks"));
    private final MeterRegistry registry;

    interface Work {
        void run() throws Exception;
    }

    private record Task(String name, Duration period, Duration retryDelay, Work work, Counter failures) {}

    PeriodicTasks(MeterRegistry registry) {
        this.registry = registry;
    }

    /** The first run comes within a minute whatever the period, since a process may not live for a whole one. */
    void every(Duration period, String name, Work work) {
        Counter failures = Counter.builder("compactor.chore.failures")
                .description("Failed runs of background work")
                .tag("chore", name)
                .register(registry);
        Duration retryDelay = period.compareTo(LONGEST_RETRY) < 0 ? period : LONGEST_RETRY;
        runAfter(retryDelay, new Task(name, period, retryDelay, work, failures), false);
    }

    private void run(Task task, boolean failedLastTime) {
        try {
            task.work().run();
            runAfter(task.period(), task, false);
        } catch (Exception e) {
            if (threads.isShutdown()) {
                return;
            }
            task.failures().increment();
            if (!failedLastTime) {
                String cause = PipelineException.rootOf(e).toString();
                LOG.warn("The chore {} failed and is tried again: {}", task.name(), cause);
            }
            runAfter(task.retryDelay(), task, true);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void runAfter(Duration delay, Task task, boolean failedLastTime) {
        threads.schedule(() -> run(task, failedLastTime), delay.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        threads.shutdownNow();
        try {
            threads.awaitTermination(10, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
