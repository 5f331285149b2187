package io.compactor.session.machine;

import io.compactor.session.match.Conversation;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Seqs;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.session.store.proto.StoredWork;
import java.util.List;
import java.util.Optional;

/** A session whose items up to {@code seq}, and checkpoints up to {@code generation}, are also a branch's. The branch can be cut after no later item than {@code lastCut}. */
record Ancestor(Log log, long seq, long generation, long lastCut) {
    /** Those that share items which {@code branch} still shows. */
    static List<Ancestor> of(Log branch, Step step) {
        StoredConversation place = branch.header().setup().getConversation();
        if (place.getAncestorsCount() == 0) {
            return List.of();
        }
        Conversation conversation = new Conversation(
                place.getId(), step.header(place.getId()).orElseThrow(), step.changes(), branch.limits());
        long hidden = branch.checkpoint().history().hidden();
        return place.getAncestorsList().stream()
                .filter(ancestor -> ancestor.getThroughSeq() > hidden)
                .map(ancestor -> new Ancestor(
                        conversation.session(conversation.suffix(ancestor.getBranch())),
                        ancestor.getThroughSeq(),
                        ancestor.getThroughGeneration(),
                        lastCut(branch, ancestor.getThroughSeq())))
                .toList();
    }

    private static long lastCut(Log branch, long shared) {
        boolean groupFollows = branch.header().counts().getLastSeq() > shared
                && branch.entry(shared + 1).startsGroup();
        return groupFollows ? shared : shared - 1;
    }

    /** The most advanced of its later checkpoints that knows only of the shared items. */
    Optional<Checkpoint> laterCheckpoint() {
        for (long later = log.header().generation().getNumber(); later > generation; later--) {
            Checkpoint candidate = log.checkpoint(later);
            History history = candidate.history();
            boolean linear = candidate
                            .branch()
                            .equals(Seqs.NONE.plus(1, candidate.stored().getLastSeq()))
                    && history.leftBranch() == null;
            if (linear && history.hidden() > 0 && history.hidden() <= lastCut && history.seen() <= seq) {
                return Optional.of(candidate);
            }
        }
        return Optional.empty();
    }

    /** Whether a summary is on its way that hides more than {@code hidden} items, all of them shared. */
    boolean isSummarizingBeyond(long hidden) {
        StoredWork work = log.header().work();
        long through = work.getGoal().getThrough();
        return work.hasPending() && through > hidden && through <= lastCut;
    }
}
