package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.session.StoreReader;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredAncestor;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.session.store.proto.StoredSetup;
import io.compactor.transcript.RawJson;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** A log in a store. A branch of a conversation reads its earlier items and checkpoints where its ancestors put them. */
@Internal
public final class StoredLog extends Log {
    /** For fewer items, opening a scan costs more than it saves. */
    private static final int SHORTEST_SCAN = 32;
    /** Kafka's iterators read ahead with no bound, and past a session's end may lie the tombstones of a deleted one. */
    private static final int LOOK_AHEAD = 4;

    private final Supplier<Header> header;
    private final StoreReader store;
    private final StoredConversation conversation;
    private final byte[] owner;
    private final PreparedHistories prepared;

    /** An entry that the header names is gone: under a query, the session has moved on; under a command, a bug. */
    public static final class MissingEntry extends RuntimeException {
        private static final long serialVersionUID = 1;

        public MissingEntry(byte kind) {
            super("the session store lacks an entry of kind " + (char) kind);
        }
    }

    /** A scan of {@code store} may pass over values, which are then read one by one. */
    public StoredLog(String sessionId, Supplier<Header> header, StoreReader store, Limits limits) {
        this(sessionId, header, store, limits, PreparedHistories.NONE);
    }

    public StoredLog(
            String sessionId, Supplier<Header> header, StoreReader store, Limits limits, PreparedHistories prepared) {
        super(sessionId, limits);
        this.prepared = prepared;
        this.header = header;
        this.store = store;
        StoredSetup setup = header.get().setup();
        this.conversation = setup.getConversation();
        this.owner = setup.hasConversation()
                ? Keys.owner(conversation, conversation.getBranch())
                : Keys.owner(sessionId, setup.getIncarnation());
    }

    /** The part of a key that names this session. */
    public byte[] owner() {
        return owner;
    }

    @Override
    public PreparedHistories prepared() {
        return prepared;
    }

    @Override
    public Header header() {
        return header.get();
    }

    @Override
    public Checkpoint checkpoint(long generation) {
        return generation == 0
                ? Checkpoint.START
                : Checkpoint.decode(
                        generation,
                        required(Keys.owned(
                                Keys.CHECKPOINT,
                                ownerOf(generation, StoredAncestor::getThroughGeneration),
                                generation)),
                        this::checkpoint);
    }

    @Override
    public Pins pins() {
        byte[] value = store.get(Keys.owned(Keys.PINS, owner));
        return value == null ? Pins.NONE : Pins.decode(value);
    }

    @Override
    public @Nullable RawJson prompt(PromptPart part) {
        long version = part.in(header().setup()).getVersion();
        return version == 0
                ? null
                : new RawJson(Stored.PROMPT_PART
                        .read(required(part.key(owner, version)))
                        .getValue()
                        .toByteArray());
    }

    @Override
    protected Entry original(long seq) {
        return Entry.decode(seq, required(keyOfSeq(Keys.ITEM, seq)));
    }

    @Override
    protected Entry variant(long generation, long seq) {
        return Entry.decode(
                seq,
                required(Keys.owned(
                        Keys.VARIANT, ownerOf(generation, StoredAncestor::getThroughGeneration), generation, seq)));
    }

    @Override
    protected void scan(Seqs.Run run, Consumer<Entry> found) {
        if (run.last() - run.first() >= SHORTEST_SCAN) {
            byte[] until = Keys.owned(Keys.ITEM, owner, run.last() - LOOK_AHEAD);
            store.scan(Keys.owned(Keys.ITEM, owner, run.first()), until, (key, value) -> {
                found.accept(Entry.decode(Keys.lastNumberOf(key), value));
                return true;
            });
        }
    }

    /** Visits originals, oldest first, and holds none of them. */
    public void visit(Seqs seqs, Consumer<Entry> visitor) {
        for (Seqs.Run run : seqs.runs()) {
            long[] next = {run.first()};
            while (next[0] <= run.last()) {
                long end = Math.min(run.last(), lastSeqOfOwner(next[0])) - LOOK_AHEAD;
                if (end - next[0] >= SHORTEST_SCAN) {
                    store.scan(keyOfSeq(Keys.ITEM, next[0]), keyOfSeq(Keys.ITEM, end), (key, value) -> {
                        boolean expected = Keys.lastNumberOf(key) == next[0];
                        if (expected) {
                            visitor.accept(Entry.decode(next[0]++, value));
                        }
                        return expected;
                    });
                }
                visitor.accept(original(next[0]++));
            }
        }
    }

    private long lastSeqOfOwner(long seq) {
        return conversation.getAncestorsList().stream()
                .mapToLong(StoredAncestor::getThroughSeq)
                .filter(through -> seq <= through)
                .findFirst()
                .orElse(Long.MAX_VALUE);
    }

    public byte[] keyOfSeq(byte kind, long seq) {
        return Keys.owned(kind, ownerOf(seq, StoredAncestor::getThroughSeq), seq);
    }

    private byte[] ownerOf(long number, ToLongFunction<StoredAncestor> through) {
        for (StoredAncestor ancestor : conversation.getAncestorsList()) {
            if (number <= through.applyAsLong(ancestor)) {
                return Keys.owner(conversation, ancestor.getBranch());
            }
        }
        return owner;
    }

    private byte[] required(byte[] key) {
        return required(store, key);
    }

    public static byte[] required(StoreReader store, byte[] key) {
        byte[] value = store.get(key);
        if (value == null) {
            throw new MissingEntry(key[0]);
        }
        return value;
    }
}
