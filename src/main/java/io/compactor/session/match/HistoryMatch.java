package io.compactor.session.match;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.session.state.ViewRules;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The longest start of a history that a conversation holds, and how that goes out to the model.
 *
 * @param conversationId where more items go, even if a branch was asked
 * @param sessionId the session that stored it
 * @param seq how many items it has
 * @param chain its hash
 * @param atHead whether the session ends there, so that more items continue it
 * @param branches whether other items would start a branch here, and not a conversation of their own
 * @param outdated whether the session has a newer checkpoint than {@code generation}
 * @param tokens its size with the setting that it was stored with
 * @param originalTokens the estimate of its items, had none been hidden
 * @param ratio the provider's tokens for each estimated token
 */
@Internal
public record HistoryMatch(
        String conversationId,
        String sessionId,
        int seq,
        byte[] chain,
        boolean atHead,
        boolean branches,
        boolean outdated,
        long generation,
        long tokens,
        long originalTokens,
        double ratio,
        long settingTokens,
        long settingHash,
        Context.Status status,
        Recipe recipe) {
    /**
     * What a view shows in place of the request's own items.
     *
     * @param cut whether anything is hidden or shortened
     * @param staleThrough the thinking of the items up to this seq is left out
     * @param thinkingRefused whether that holds even without a cut
     * @param shortened the clipped and cleared items, by seq
     */
    public record Recipe(
            boolean cut,
            ViewRules rules,
            long staleThrough,
            boolean thinkingRefused,
            List<Long> kept,
            @Nullable RawJson message,
            long hidden,
            Map<Long, RawJson> shortened) {}
}
