package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.summary.Passage;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A session's header and all that it names, to read. It lives for one command or query. */
@Internal
public abstract class Log {
    private final String sessionId;
    private final Limits limits;
    private final Map<Long, Entry> held = new HashMap<>();
    private final IdentityHashMap<Entry, Passage> passages = new IdentityHashMap<>(0);
    private Checkpoint checkpoint = Checkpoint.START;

    protected Log(String sessionId, Limits limits) {
        this.sessionId = sessionId;
        this.limits = limits;
    }

    public abstract Header header();

    /** Generation 0 is {@link Checkpoint#START}. */
    public abstract Checkpoint checkpoint(long generation);

    /** The pins change in place, so a query may get newer ones than its header. */
    public abstract Pins pins();

    public abstract @Nullable RawJson prompt(PromptPart part);

    protected abstract Entry original(long seq);

    /** An item as the checkpoint of {@code generation} clipped or cleared it. */
    protected abstract Entry variant(long generation, long seq);

    /** Offers the originals of a run in one pass, where that is cheaper than reading each. */
    protected void scan(Seqs.Run run, Consumer<Entry> found) {}

    public PreparedHistories prepared() {
        return PreparedHistories.NONE;
    }

    public final String sessionId() {
        return sessionId;
    }

    public final Limits limits() {
        return limits;
    }

    public final Entry entry(long seq) {
        Entry known = held.get(seq);
        return known != null ? known : original(seq);
    }

    /** Reads an item of the view, which the rest of the command will ask for again. */
    public final Entry hold(long seq) {
        return held.computeIfAbsent(seq, this::original);
    }

    /** The items of a tail as a checkpoint shows them, up to the first that passes {@link Limits#maxViewBytes}. */
    public final List<Entry> tail(Checkpoint in, Seqs seqs) {
        List<Entry> tail = new ArrayList<>();
        long bytes = 0;
        for (Seqs.Run run : seqs.runs()) {
            // The original of a clipped or cleared item is not wanted, and may be far larger than the whole view.
            if (in.variants().subMap(run.first(), run.last() + 1).isEmpty() && !held.containsKey(run.first())) {
                scan(run, entry -> held.put(entry.seq(), entry));
            }
            for (long seq = run.first(); seq <= run.last() && bytes <= limits.maxViewBytes(); seq++) {
                Entry entry = in.variants().containsKey(seq) ? shown(in, seq) : hold(seq);
                tail.add(entry);
                bytes += entry.bytes();
            }
        }
        return tail;
    }

    public final List<Entry> entries(Seqs seqs) {
        List<Entry> entries = new ArrayList<>();
        long bytes = 0;
        for (long seq = seqs.after(0); seq != 0; seq = seqs.after(seq)) {
            Entry entry = entry(seq);
            entries.add(entry);
            bytes += entry.bytes();
            requireWithinLimit(bytes, "the items that `seqs` names");
        }
        return entries;
    }

    /** An item in the form that a checkpoint gives it. */
    public final Entry shown(Checkpoint in, long seq) {
        Long generation = in.variants().get(seq);
        return generation == null ? entry(seq) : variant(generation, seq);
    }

    public final Passage passage(Entry entry) {
        Function<Entry, Passage> read =
                same -> Passage.of(header().format(), entry.seq(), entry.item().json());
        return held.containsKey(entry.seq()) ? passages.computeIfAbsent(entry, read) : read.apply(entry);
    }

    /** The checkpoint of the current generation. */
    public final Checkpoint checkpoint() {
        long generation = header().generation().getNumber();
        if (checkpoint.generation() != generation) {
            checkpoint = checkpoint(generation);
        }
        return checkpoint;
    }

    /** For a command that has stored the current checkpoint anew. */
    public final void forgetCheckpoint() {
        checkpoint = Checkpoint.START;
    }

    /** The seqs of the current branch. */
    public final Seqs branch() {
        return checkpoint().branchTo(header().counts().getLastSeq());
    }

    public final Seqs seqs(boolean allBranches) {
        return allBranches ? Seqs.NONE.plus(1, header().counts().getLastSeq()) : branch();
    }

    /** Throws {@link Refusal} if {@code what} has more bytes than a command or a query may hold. */
    public final void requireWithinLimit(long bytes, String what) {
        if (bytes > limits.maxViewBytes()) {
            throw new Refusal(
                    Refusal.Code.TOO_LARGE,
                    "%s would take more than %d bytes, four times max_record_bytes"
                            .formatted(what, limits.maxViewBytes()));
        }
    }
}
