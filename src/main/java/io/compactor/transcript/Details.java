package io.compactor.transcript;

import io.compactor.Internal;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * The facts that few items have.
 *
 * @param images how many it holds
 * @param loadedTokens the share of its tokens that is the deferred tools which it loads
 * @param running the ids of its results that leave their calls open for more
 */
@Internal
public record Details(int images, int loadedTokens, List<String> running, Set<Trait> traits) {
    public static final Details NONE = new Details(0, 0, List.of(), Set.of());

    /** The order is stored: add new traits at the end. */
    public enum Trait {
        /** It cites a document or a search result by its position in the request. */
        CITES,
        /** It ends before the result of a call that the provider runs. */
        OPENS_HOSTED_CALL,
        /** It holds the result of such a call from an earlier message. */
        ANSWERS_HOSTED_CALL,
        /** It names deferred tools, which the provider then shows its model. */
        LOADS_TOOLS,
        /** It is an instruction that the provider stops showing at the next user message. */
        REMINDER,
        /** It is a user message with media straight after a result, which the platform may have written. */
        BESIDE_OUTPUT
    }

    Details with(Trait trait) {
        Set<Trait> more = EnumSet.of(trait);
        more.addAll(traits);
        return new Details(images, loadedTokens, running, more);
    }
}
