package io.compactor.session.match;

import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.session.StoreReader;
import io.compactor.session.state.Header;
import io.compactor.session.state.StoredLog;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.session.store.proto.StoredPosition;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Reads a conversation: a first session and its branches, which share one partition and one index of histories. Each is
 * linear, so an item's seq is its place in the history.
 */
@Internal
public record Conversation(String id, Header first, StoreReader store, Limits limits) {
    private static final int MOST_BRANCHES = 256;
    /** Leaves room for a branch's suffix in a session id. */
    private static final int LONGEST_ID = 230;

    /** Its first session may have been made by events, and not know yet that it is one. */
    public StoredConversation stored() {
        return first.setup().getConversation().toBuilder()
                .setId(id)
                .setIncarnation(first.setup().getIncarnation())
                .build();
    }

    public byte[] owner() {
        return Keys.owner(id, first.setup().getIncarnation());
    }

    public boolean hasRoomForABranch() {
        return stored().getBranches() < MOST_BRANCHES && id.length() <= LONGEST_ID;
    }

    /** The history with this chain, if the conversation holds it. */
    public Optional<StoredPosition> find(byte[] chain) {
        return Arrays.equals(chain, Hashes.start())
                ? Optional.of(StoredPosition.getDefaultInstance())
                : Optional.ofNullable(store.get(Keys.position(owner(), chain))).map(Stored.POSITION::read);
    }

    /** The chain of a session's first {@code seq} items, which is kept only where the client named the session. */
    public Optional<byte[]> chainAt(StoredLog session, long seq) {
        return Optional.ofNullable(store.get(session.keyOfSeq(Keys.CHAIN, seq)))
                .map(value -> Stored.NAME.read(value).getValue().toByteArray());
    }

    public StoredLog session(String suffix) {
        Header header = suffix.isEmpty()
                ? first
                : Header.decode(StoredLog.required(store, Keys.named(Keys.HEADER, id + suffix)));
        return new StoredLog(id + suffix, () -> header, store, limits);
    }

    public List<String> suffixes() {
        return IntStream.rangeClosed(1, stored().getBranches())
                .mapToObj(this::suffix)
                .toList();
    }

    /** The first session has the number 0. */
    public String suffix(int branch) {
        return branch == 0
                ? ""
                : Stored.NAME
                        .read(StoredLog.required(store, Keys.owned(Keys.BRANCH, owner(), branch)))
                        .getValue()
                        .toStringUtf8();
    }

    /** Events of other kinds may have moved a session on, and then no history continues it. */
    public static boolean endsAt(Header header, long seq) {
        return header.counts().getLastSeq() == seq && header.counts().getHeadSeq() == seq;
    }
}
