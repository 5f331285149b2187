package io.compactor.logs.play;

import io.compactor.records.Context;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import java.util.Set;

/** Counts the checkpoints that take something out of a context, given in order. */
public final class Compactions {
    private static final Set<Reason> OURS =
            Set.of(Reason.THRESHOLD, Reason.EMERGENCY, Reason.MANUAL, Reason.IDLE, Reason.COST);

    private long hiddenThrough;
    private int count;

    /** Whether it counts. A summary that only replaces an emergency's digest is part of that compaction. */
    public boolean add(Context.Checkpoint checkpoint) {
        Reason reason = checkpoint.reason();
        boolean ours = OURS.contains(reason);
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
