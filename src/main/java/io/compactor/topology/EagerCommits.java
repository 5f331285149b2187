package io.compactor.topology;

import java.time.Duration;
import org.apache.kafka.streams.processor.api.ProcessingContext;

/**
 * Commits a record that follows a quiet spell at once. Under load the commit interval decides, so that many records
 * share a transaction. One instance serves all tasks of a stage; a race between them costs only a commit.
 */
final class EagerCommits {
    private final long quietMillis;
    private volatile long lastRecordMillis;

    EagerCommits(Duration commitInterval) {
        this.quietMillis = Math.max(1, commitInterval.toMillis() / 5);
    }

    void afterRecord(ProcessingContext context) {
        long now = context.currentSystemTimeMs();
        long last = lastRecordMillis;
        if (now != last) {
            lastRecordMillis = now;
        }
        if (now - last >= quietMillis) {
            context.commit();
        }
    }
}
