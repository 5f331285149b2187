package io.compactor.http;

import java.util.concurrent.Executor;

/** Moves a request back onto the server's threads after a wait, and keeps its further steps on the same thread. */
final class RequestThreads implements Executor {
    private static final ThreadLocal<Boolean> RESUMED = ThreadLocal.withInitial(() -> false);

    private final Executor pool;

    RequestThreads(Executor pool) {
        this.pool = pool;
    }

    @Override
    public void execute(Runnable step) {
        if (RESUMED.get()) {
            step.run();
            return;
        }
        pool.execute(() -> {
            RESUMED.set(true);
            try {
                step.run();
            } finally {
                RESUMED.set(false);
            }
        });
    }
}
