package io.compactor.session.machine;

import io.compactor.records.Reason;
import io.compactor.records.Refusal;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Log;
import io.compactor.session.state.Pins;
import io.compactor.session.state.Seqs;
import java.util.List;

/** Pins and releases items, and starts a generation only if that changes the view. */
record Pinning(Session session) {

    void set(List<Entry> entries, boolean pinned) {
        Log log = session.log();
        Pins before = log.pins();
        Seqs groups = Seqs.of(entries.stream().map(Entry::group).toList());
        Seqs instructions = instructionsAmong(entries);
        Pins after = pinned
                ? new Pins(before.groups().plus(groups), before.released().minus(instructions))
                : new Pins(before.groups().minus(groups), before.released().plus(instructions));
        if (after.equals(before)) {
            return;
        }
        session.changePins(after, pinned);

        if (pinned) {
            requireRoom(entries);
        }
        Checkpoint checkpoint = log.checkpoint();
        Seqs branch = log.branch();
        boolean hidden =
                groups.between(0, checkpoint.history().hidden()).stream().anyMatch(branch::contains);
        boolean altered = pinned
                && checkpoint.variants().tailMap(groups.after(0)).keySet().stream()
                        .anyMatch(seq ->
                                groups.contains(log.shown(checkpoint, seq).group()));
        if (hidden || altered) {
            session.apply(session.planner().layingOutAgain(Reason.PIN));
        }
    }

    /** What must stay may take half of what a command can hold. Only a large view is read to find out. */
    void requireRoom(List<Entry> pinned) {
        long bytes = session.header().size().bytes()
                + pinned.stream().mapToLong(entry -> entry.bytes()).sum();
        long most = session.log().limits().maxViewBytes() / 2;
        if (bytes > most) {
            session.loadView().requireWhole();
            if (session.header().floor().bytes() > most) {
                throw new Refusal(
                        Refusal.Code.TOO_LARGE,
                        "instructions and pins would take more than %d bytes, twice max_record_bytes".formatted(most));
            }
        }
    }

    /** For {@code pin: false} on an append, which releases its instructions and unpins no group that they join. */
    void release(List<Entry> appended) {
        Seqs instructions = instructionsAmong(appended);
        if (!instructions.isEmpty()) {
            Pins before = session.log().pins();
            session.store(new Pins(before.groups(), before.released().plus(instructions)));
        }
    }

    private static Seqs instructionsAmong(List<Entry> entries) {
        return Seqs.of(entries.stream()
                .filter(entry -> entry.role().instructs())
                .map(Entry::seq)
                .toList());
    }
}
