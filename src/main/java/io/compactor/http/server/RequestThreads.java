package io.compactor.http.server;

import io.compactor.Internal;
import java.util.concurrent.Executor;

/** Moves a request back onto the server's threads after a wait, and keeps its further steps on the same thread. */
@Internal
public final class RequestThreads implements Executor {
    private static final ThreadLocal<Boolean> RESUMED = ThreadLocal.withInitial(() -> false);

    private final Executor pool;

    public RequestThreads(Executor pool) {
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
