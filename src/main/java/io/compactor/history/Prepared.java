package io.compactor.history;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.session.match.Measured;
import org.jspecify.annotations.Nullable;

/**
 * A request that is ready to go to the model.
 *
 * @param body the very array that was read, if nothing had to change
 * @param sessionId null if the store could not be reached and the client named no session
 * @param tokens the size of the view, which under {@code observe} is not what is sent
 * @param originalTokens about what the request would have had untouched
 * @param measured what the provider's usage will measure, or null if that is no context of a session
 */
@Internal
public record Prepared(
        byte[] body,
        @Nullable String sessionId,
        long generation,
        long tokens,
        long originalTokens,
        long limit,
        Context.Status status,
        @Nullable Target measured) {
    /** The session that a usage report goes to, and the field {@code history} of that event. */
    public record Target(String sessionId, Measured history) {}
}
