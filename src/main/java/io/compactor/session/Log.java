package io.compactor.session;

import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.summary.Passage;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Typed reads of what one session's header names. Lives for one command or query. */
final class Log {
    static final int SYSTEM = 0;
    static final int TOOLS = 1;

    /** For fewer items, opening a scan costs more than it saves. */
    private static final int SHORTEST_SCAN = 32;
    /** Kafka's iterators read ahead with no bound, and past a session's end may lie the tombstones of a deleted one. */
    private static final int LOOK_AHEAD = 4;

    final String sessionId;
    final Header header;
    final byte[] owner;
    final Limits limits;
    private final Values values;
    private final @Nullable StoreReader committed;
    private final Map<Long, Entry> held = new HashMap<>();
    private final IdentityHashMap<Entry, Passage> passages = new IdentityHashMap<>(0);
    private Checkpoint checkpoint = Checkpoint.START;

    /** Where the values come from. */
    interface Values {
        byte @Nullable [] get(byte[] key);
    }

    /** An entry that the header names is gone: under a query, the session has moved on; under a command, a bug. */
    static final class MissingEntry extends RuntimeException {
        private static final long serialVersionUID = 1;

        MissingEntry(byte kind) {
            super("the session store lacks an entry of kind " + (char) kind);
        }
    }

    /** {@code committed} is for a query, where all that the header names is in the store and can be scanned. */
    Log(String sessionId, Header header, Values values, @Nullable StoreReader committed, Limits limits) {
        this.limits = limits;
        this.sessionId = sessionId;
        this.header = header;
        this.values = values;
        this.committed = committed;
        this.owner = Keys.owner(sessionId, header.incarnation);
    }

    Entry entry(long seq) {
        Entry known = held.get(seq);
        return known != null ? known : Entry.decode(seq, required(Keys.owned(Keys.ITEM, owner, seq)));
    }

    /** Reads an item of the view, which the rest of the command will ask for again. */
    Entry hold(long seq) {
        Entry entry = entry(seq);
        held.put(seq, entry);
        return entry;
    }

    /** Throws {@link Refusal} if {@code what} has more bytes than a command or a query may hold. */
    void requireWithinLimit(long bytes, String what) {
        if (bytes > limits.maxViewBytes()) {
            throw new Refusal(
                    Refusal.Code.TOO_LARGE,
                    "%s would take more than %d bytes, four times max_record_bytes"
                            .formatted(what, limits.maxViewBytes()));
        }
    }

    /**
     * The items of a tail as a checkpoint shows them, up to the first that passes {@link Limits#maxViewBytes}. A query
     * reads long runs in one pass.
     */
    List<Entry> tail(Checkpoint in, Seqs seqs) {
        List<Entry> tail = new ArrayList<>();
        long bytes = 0;
        for (Seqs.Run run : seqs.runs()) {
            // The original of a clipped or cleared item is not wanted, and may be far larger than the whole view.
            boolean originals =
                    in.variants().subMap(run.first(), run.last() + 1).isEmpty();
            if (committed != null
                    && originals
                    && run.last() - run.first() >= SHORTEST_SCAN
                    && !held.containsKey(run.first())) {
                scan(committed, run.first(), run.last() - LOOK_AHEAD);
            }
            for (long seq = run.first(); seq <= run.last(); seq++) {
                if (bytes > limits.maxViewBytes()) {
                    return tail;
                }
                Entry entry = in.variants().containsKey(seq) ? shown(in, seq) : hold(seq);
                tail.add(entry);
                bytes += entry.item().json().length();
            }
        }
        return tail;
    }

    private void scan(StoreReader store, long from, long until) {
        store.scan(Keys.owned(Keys.ITEM, owner, from), Keys.owned(Keys.ITEM, owner, until), (key, value) -> {
            long seq = Keys.lastNumberOf(key);
            held.put(seq, Entry.decode(seq, value));
            return true;
        });
    }

    List<Entry> entries(Seqs seqs) {
        List<Entry> entries = new ArrayList<>();
        long bytes = 0;
        for (long seq = seqs.after(0); seq != 0; seq = seqs.after(seq)) {
            Entry entry = entry(seq);
            entries.add(entry);
            bytes += entry.item().json().length();
            requireWithinLimit(bytes, "the items that `seqs` names");
        }
        return entries;
    }

    /** An item in the form that a checkpoint gives it. */
    Entry shown(Checkpoint in, long seq) {
        Long generation = in.variants().get(seq);
        return generation == null
                ? entry(seq)
                : Entry.decode(seq, required(Keys.owned(Keys.VARIANT, owner, generation, seq)));
    }

    Passage passage(Entry entry) {
        Passage passage = passages.get(entry);
        if (passage == null) {
            passage = Passage.of(header.format, entry.seq(), entry.item().json());
            if (held.containsKey(entry.seq())) {
                passages.put(entry, passage);
            }
        }
        return passage;
    }

    Checkpoint checkpoint() {
        if (checkpoint.generation() != header.generation) {
            checkpoint = checkpoint(header.generation);
        }
        return checkpoint;
    }

    Checkpoint checkpoint(long generation) {
        return generation == 0
                ? Checkpoint.START
                : Checkpoint.decode(
                        generation, required(Keys.owned(Keys.CHECKPOINT, owner, generation)), this::checkpoint);
    }

    /** The seqs of the current branch. */
    Seqs branch() {
        return checkpoint().branchTo(header.lastSeq);
    }

    Seqs seqs(boolean allBranches) {
        return allBranches ? Seqs.NONE.plus(1, header.lastSeq) : branch();
    }

    /** The pins change in place, so a query may get newer ones than its header. */
    Pins pins() {
        byte[] value = values.get(Keys.owned(Keys.PINS, owner));
        return value == null ? Pins.NONE : Pins.decode(value);
    }

    /** The session's {@link #SYSTEM} or {@link #TOOLS}. */
    @Nullable
    RawJson standing(int which) {
        Header.Standing standing = which == SYSTEM ? header.system : header.tools;
        return standing == null
                ? null
                : new RawJson(Stored.PROMPT_PART
                        .read(required(standingKey(which, standing)))
                        .getValue()
                        .toByteArray());
    }

    byte[] standingKey(int which, Header.Standing standing) {
        return Keys.owned(Keys.STANDING, owner, which, standing.version());
    }

    private byte[] required(byte[] key) {
        byte[] value = values.get(key);
        if (value == null) {
            throw new MissingEntry(key[0]);
        }
        return value;
    }
}
