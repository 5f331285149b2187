package io.compactor.transcript;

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
        boolean needsTidying) {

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
                needsTidying);
    }
}
