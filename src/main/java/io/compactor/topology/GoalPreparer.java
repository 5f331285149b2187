package io.compactor.topology;

import io.compactor.concurrent.Daemons;
import io.compactor.session.state.PreparedHistories;
import io.compactor.topology.routing.OwnedPartition;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * While a summary is out, reads the items that it will hide for their references and working state. That is half of a
 * compaction's work, and so the stream thread is spared it.
 */
final class GoalPreparer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(GoalPreparer.class);
    private static final int MOST_WAITING = 1_000;

    private final PreparedHistories prepared = new PreparedHistories();
    private final ExecutorService threads;

    GoalPreparer(int count) {
        threads = new ThreadPoolExecutor(
                count,
                count,
                0,
                TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(MOST_WAITING),
                new Daemons("compactor-preparer"),
                new ThreadPoolExecutor.DiscardOldestPolicy());
    }

    PreparedHistories prepared() {
        return prepared;
    }

    /** For a session whose request is part of the open transaction. */
    void afterCommit(OwnedPartition partition, String sessionId) {
        partition.afterCommit(() -> threads.execute(() -> prepare(partition, sessionId)));
    }

    private void prepare(OwnedPartition partition, String sessionId) {
        try {
            partition.read(reader -> reader.prepareGoal(sessionId, prepared));
        } catch (RuntimeException e) {
            // The stream thread does the work itself, and reports the failure if it meets it too.
            LOG.debug("A goal was not prepared: {}", e.getClass().getName());
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
