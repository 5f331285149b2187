package io.compactor.proxy;

import io.compactor.Internal;
import org.jspecify.annotations.Nullable;

/** Hears of each request to {@code /proxy/NAME~LABEL/v1/…} that the upstream took. */
@Internal
public interface Traffic {
    /**
     * @param held the tokens of the request as it came
     * @param planned its tokens as it went on, or would have without {@code observe}
     */
    void forwarded(String label, @Nullable String sessionId, long held, long planned);

    /** The answer for this session names a recall tool, and its client is yet to see that. */
    default void recalls(String label, String sessionId) {}
}
