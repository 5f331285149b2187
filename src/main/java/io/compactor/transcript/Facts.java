package io.compactor.transcript;

import io.compactor.Internal;
import java.util.List;

/**
 * All that grouping and planning need to know of an item. Worked out once, when it arrives, and stored beside it.
 *
 * @param tokens the estimate for the whole item, before a session scales it
 * @param reasoningTokens the share of {@code tokens} that is reasoning
 * @param mediaTokens the share of {@code tokens} that is images, audio and files
 * @param results the ids of the calls that it answers, in order
 * @param hasThinking whether it holds blocks that are bound to everything before them
 * @param needsTidying whether a view must change it even in the right place, as for a cache mark or blank text
 */
public record Facts(
        Role role,
        int tokens,
        int reasoningTokens,
        int mediaTokens,
        List<Call> calls,
        List<String> results,
        boolean hasThinking,
        boolean needsTidying,
        @Internal Details details) {

    public Facts(
            Role role,
            int tokens,
            int reasoningTokens,
            int mediaTokens,
            List<Call> calls,
            List<String> results,
            boolean hasThinking,
            boolean needsTidying) {
        this(role, tokens, reasoningTokens, mediaTokens, calls, results, hasThinking, needsTidying, Details.NONE);
    }

    /** The tokens that any provider must count. */
    public int textTokens() {
        return tokens - reasoningTokens - mediaTokens;
    }

    /** These facts, with reasoning that the provider reported and the item does not show. */
    public Facts withHiddenReasoning(int hidden) {
        return new Facts(
                role,
                tokens + hidden,
                reasoningTokens + hidden,
                mediaTokens,
                calls,
                results,
                hasThinking,
                needsTidying,
                details);
    }

    @Internal
    public boolean has(Details.Trait trait) {
        return details.traits().contains(trait);
    }

    @Internal
    public Facts with(Details.Trait trait) {
        return with(tokens, details.with(trait));
    }

    /** These facts, with {@code loaded} tokens for the deferred tools that the item loads. */
    @Internal
    public Facts withLoadedTools(int loaded) {
        return with(
                tokens - details.loadedTokens() + loaded,
                new Details(details.images(), loaded, details.running(), details.traits()));
    }

    /** These facts, for a view that leaves cache marks and blank text as they are. */
    @Internal
    public Facts asTidy() {
        return new Facts(role, tokens, reasoningTokens, mediaTokens, calls, results, hasThinking, false, details);
    }

    private Facts with(int total, Details other) {
        return new Facts(role, total, reasoningTokens, mediaTokens, calls, results, hasThinking, needsTidying, other);
    }
}
