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

/** Periodic work that must stay off the stream threads. A chore that fails is counted, logged once, and tried again. */
final class Chores implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Chores.class);
    private static final Duration LONGEST_RETRY = Duration.ofMinutes(1);

    private final ScheduledExecutorService threads =
            new ScheduledThreadPoolExecutor(4, new Daemons("compactor-chores"));
    private final MeterRegistry registry;

    interface Work {
        void run() throws Exception;
    }

    Chores(MeterRegistry registry) {
        this.registry = registry;
    }

    /** The first run comes within a minute whatever the period, since a process may not live for a whole one. */
    void every(Duration period, String name, Work work) {
        Counter failures = Counter.builder("compactor.chore.failures")
                .description("Failed runs of background work")
                .tag("chore", name)
                .register(registry);
        new Chore(name, period, work, failures).runSoon();
    }

    private final class Chore implements Runnable {
        private final String name;
        private final Duration period;
        private final Work work;
        private final Counter failures;
        private boolean failing;

        Chore(String name, Duration period, Work work, Counter failures) {
            this.name = name;
            this.period = period;
            this.work = work;
            this.failures = failures;
        }

        @Override
        public void run() {
            try {
                work.run();
                failing = false;
                runAfter(period);
            } catch (Exception e) {
                if (threads.isShutdown()) {
                    return;
                }
                failures.increment();
                if (!failing) {
                    LOG.warn(
                            "The chore {} failed and is tried again: {}",
                            name,
                            PipelineException.rootOf(e).toString());
                }
                failing = true;
                runSoon();
            }
        }

        void runSoon() {
            runAfter(period.compareTo(LONGEST_RETRY) < 0 ? period : LONGEST_RETRY);
        }

        @SuppressWarnings("FutureReturnValueIgnored")
        private void runAfter(Duration delay) {
            threads.schedule(this, delay.toMillis(), TimeUnit.MILLISECONDS);
        }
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
