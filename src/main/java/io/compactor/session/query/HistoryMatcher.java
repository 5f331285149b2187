package io.compactor.session.query;

import com.google.protobuf.ByteString;
import io.compactor.Internal;
import io.compactor.session.match.Conversation;
import io.compactor.session.match.Hashes;
import io.compactor.session.match.HistoryMatch;
import io.compactor.session.match.HistoryQuery;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.StoredLog;
import io.compactor.session.store.proto.StoredPosition;
import io.compactor.transcript.Item;
import io.compactor.transcript.RawJson;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Finds the longest start of a history that a conversation holds, in a number of reads that grows with its logarithm. */
@Internal
public record HistoryMatcher(Conversation conversation, HistoryQuery query) {
    /** Conversations that part within this many items, and before anything was compacted, each get their own partition. */
    public static final int LONGEST_OPENING = 64;

    private record Found(StoredPosition position, byte[] chain) {
        int seq() {
            return (int) position.getSeq();
        }
    }

    public HistoryMatch match() {
        Found found = longest(new Found(StoredPosition.getDefaultInstance(), Hashes.start()));
        if (query.calls().count() > 0 && parts(found)) {
            found = pastShortenedResults(found, conversation.session(""));
            for (String suffix : conversation.suffixes()) {
                found = pastShortenedResults(found, conversation.session(suffix));
            }
        }
        return describe(found);
    }

    /** Whether the history goes on otherwise than the session that holds its start. */
    private boolean parts(Found found) {
        return found.seq() < query.items().count()
                && !Conversation.endsAt(
                        conversation.session(found.position.getSuffix()).header(), found.seq());
    }

    /** Most requests add a few items to a history that is held, so the search starts at the end. */
    private Found longest(Found start) {
        Hashes chain = query.items().slice(start.seq(), query.items().count()).chainedTo(start.chain);
        Found best = start;
        int missing = chain.count();
        for (int stride = 1; missing - (best.seq() - start.seq()) > 1; stride = Math.min(2 * stride, chain.count())) {
            int index = Math.max(missing - stride, (best.seq() - start.seq() + missing) / 2);
            Optional<StoredPosition> position = conversation.find(chain.get(index));
            if (position.isPresent()) {
                best = new Found(position.get(), chain.get(index));
            } else {
                missing = index;
            }
        }
        return best;
    }

    /** Where the history differs from what a session hides only in its results, it goes on from the session's own chain. */
    private Found pastShortenedResults(Found found, StoredLog session) {
        if (session.header().counts().getLastSeq() <= found.seq()) {
            return found;
        }
        int hidden = (int) session.checkpoint().history().hidden();
        if (hidden <= found.seq() || hidden > query.items().count()) {
            return found;
        }
        ByteString calls = ByteString.copyFrom(
                query.calls().slice(0, hidden).chainedTo(Hashes.start()).get(hidden));
        return conversation
                .chainAt(session, hidden)
                .flatMap(chain -> conversation
                        .find(chain)
                        .filter(position -> position.getCallChain().equals(calls))
                        .map(position -> longest(new Found(position, chain))))
                .orElse(found);
    }

    private HistoryMatch describe(Found found) {
        StoredPosition position = found.position;
        StoredLog log = conversation.session(position.getSuffix());
        Header header = log.header();
        boolean sameFormat = header.format().equals(query.format());
        boolean atHead = sameFormat && Conversation.endsAt(header, position.getSeq());
        boolean outdated = header.generation().getNumber() != position.getGeneration();
        boolean worthSharing = query.calls().count() > 0
                || position.getSeq() >= LONGEST_OPENING
                || position.getGeneration() > 0
                || position.getTokens() >= header.policy().triggerTokens() / 2;
        boolean counted = atHead && !outdated && position.getSeq() > 0;
        return new HistoryMatch(
                conversation.id(),
                log.sessionId(),
                found.seq(),
                found.chain,
                atHead,
                sameFormat && worthSharing && conversation.hasRoomForABranch(),
                outdated,
                position.getGeneration(),
                counted ? header.tokens() : position.getTokens(),
                position.getOriginalTokens(),
                header.meter().ratio(),
                position.getSettingTokens(),
                position.getSettingHash(),
                header.status(),
                recipe(log, position));
    }

    /** A compaction item in the request needs no message of ours, and its provider reads nothing before it. */
    private static HistoryMatch.Recipe recipe(Log log, StoredPosition position) {
        Checkpoint checkpoint = log.checkpoint(position.getGeneration());
        History history = checkpoint.history();
        boolean byProvider =
                history.providerItem() != null && history.providerItem().seq() != 0;
        Map<Long, RawJson> shortened = new TreeMap<>();
        checkpoint
                .variants()
                .keySet()
                .forEach(seq ->
                        shortened.put(seq, log.shown(checkpoint, seq).item().json()));
        boolean cut = byProvider
                ? history.summarized() > 0
                        || history.hidden() < shortened.keySet().stream().reduce(0L, Math::max)
                : history.hidden() > 0 || !shortened.isEmpty();
        Item message = byProvider ? null : checkpoint.message();
        return new HistoryMatch.Recipe(
                cut,
                log.header().view(),
                position.getStaleThrough(),
                position.getThinkingRefused(),
                checkpoint.kept(),
                message == null ? null : message.json(),
                history.hidden(),
                shortened);
    }
}
