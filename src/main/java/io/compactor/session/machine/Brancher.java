package io.compactor.session.machine;

import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Pins;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import io.compactor.session.store.proto.StoredAccount;
import io.compactor.session.store.proto.StoredAncestor;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.session.store.proto.StoredCounts;
import io.compactor.session.store.proto.StoredGeneration;
import io.compactor.session.store.proto.StoredPosition;
import io.compactor.session.store.proto.StoredSetup;
import io.compactor.session.store.proto.StoredWork;
import java.util.List;
import java.util.Optional;

/**
 * Works out the header of a session that branches off {@code parent} at a history. Nothing is copied: the branch starts
 * in the very generation that the history goes out with, so it keeps the prompt cache and the thinking.
 */
record Brancher(Log parent, StoredPosition at, int number, long incarnation, boolean takesATurn) {
    StoredSetup.Builder setup() {
        StoredSetup setup = parent.header().setup();
        StoredConversation from = setup.getConversation();
        StoredConversation.Builder place = from.toBuilder()
                .setBranch(number)
                .clearAncestors()
                .clearBranches()
                .clearMain();
        for (StoredAncestor ancestor : from.getAncestorsList()) {
            place.addAncestors(ancestor.toBuilder()
                    .setThroughSeq(Math.min(ancestor.getThroughSeq(), at.getSeq()))
                    .setThroughGeneration(Math.min(ancestor.getThroughGeneration(), at.getGeneration())));
        }
        place.addAncestorsBuilder()
                .setBranch(from.getBranch())
                .setThroughSeq(at.getSeq())
                .setThroughGeneration(at.getGeneration());
        return setup.toBuilder().setIncarnation(incarnation).setConversation(place);
    }

    StoredGeneration.Builder generation() {
        History history = parent.checkpoint(at.getGeneration()).history();
        return StoredGeneration.newBuilder()
                .setNumber(at.getGeneration())
                .setView(parent.header().generation().getView())
                .setHasProviderItem(history.providerItem() != null)
                .setSummaryPending(history.summaryPending())
                .setSparedTokens(parent.checkpoint(at.getGeneration()).view().getSparedTokens());
    }

    /** It has spent nothing yet, and what it shares with its parent is in the provider's cache. */
    StoredAccount.Builder account() {
        StoredAccount.Builder account = StoredAccount.newBuilder();
        if (parent.header().account().hasLastCall() && at.getSeq() > 0) {
            account.getLastCallBuilder()
                    .setAt(parent.header().account().getLastCall().getAt())
                    .setViewTokens(
                            Math.round(at.getTokens() / parent.header().meter().scale()))
                    .setSparedTokens(generation().getSparedTokens());
        }
        return account;
    }

    /** A branch with no response of its own has taken no turn, so a side question that is never followed up buys no summary. */
    StoredCounts.Builder counts() {
        StoredCounts counts = parent.header().counts();
        Entry last = at.getSeq() == 0 ? null : parent.entry(at.getSeq());
        return StoredCounts.newBuilder()
                .setLastSeq(at.getSeq())
                .setHeadSeq(at.getSeq())
                .setGroup(last == null ? 0 : last.group())
                .setRequest(last == null ? 0 : last.request())
                .setTurns(takesATurn && last != null ? counts.getTurns() : 0)
                .setSeed(counts.getSeed() <= at.getSeq() ? counts.getSeed() : 0)
                .setMeter(counts.getMeter());
    }

    /** The tokens of the thinking that still goes out in this generation, which a layout counts as left out. */
    long freshThinking(List<Entry> tail) {
        boolean dropsStale = !parent.header().view().keepsStaleThinking();
        return tail.stream()
                .filter(entry -> entry.current() && entry.generation() == at.getGeneration())
                .mapToLong(entry -> Size.of(entry.item(), false).tokens()
                        - Size.of(entry.item(), dropsStale).tokens())
                .sum();
    }

    StoredWork.Builder work() {
        return StoredWork.newBuilder()
                .setWithheld(Seqs.of(parent.header().work().getWithheld())
                        .between(0, at.getSeq())
                        .stored());
    }

    Pins pins() {
        Pins pins = parent.pins();
        return new Pins(pins.groups().between(0, at.getSeq()), pins.released().between(0, at.getSeq()));
    }

    /** The most advanced of the parent's later checkpoints that knows only of the branch's items. */
    Optional<Checkpoint> laterCheckpoint() {
        return new Ancestor(parent, at.getSeq(), at.getGeneration(), at.getSeq() - 1).laterCheckpoint();
    }
}
