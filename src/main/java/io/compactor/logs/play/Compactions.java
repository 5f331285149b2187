package io.compactor.logs.play;

import io.compactor.records.Context;
import io.compactor.records.Reason;
import io.compactor.records.Source;

/** Counts the checkpoints that take something out of a context, given in order. */
public final class Compactions {
    private long hiddenThrough;
    private int count;

    /** Whether it counts. A summary that only replaces an emergency's digest is part of that compaction. */
    public boolean add(Context.Checkpoint checkpoint) {
        Reason reason = checkpoint.reason();
        boolean ours = reason == Reason.THRESHOLD || reason == Reason.EMERGENCY || reason == Reason.MANUAL;
        boolean clearsOrClips = checkpoint.source() == Source.NONE || checkpoint.hiddenThrough() == 0;
        boolean counts = ours && (checkpoint.hiddenThrough() > hiddenThrough || clearsOrClips);
        hiddenThrough = checkpoint.hiddenThrough();
        count += counts ? 1 : 0;
        return counts;
    }

    public int count() {
        return count;
    }
}
