package io.compactor.session;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the bearer of a token may do.
 *
 * @param prefix its tenant: every session id that it uses starts with this
 * @param summarizers the ones that it may name; null allows all
 */
public record Caller(
        String prefix, boolean mayWrite, @Nullable Set<String> summarizers) {
    /** The caller of a service that has no tokens. */
    public static final Caller ANYONE = new Caller("", true, null);

    public boolean owns(String sessionId) {
        return sessionId.startsWith(prefix);
    }

    public boolean mayName(String summarizer) {
        return summarizers == null || summarizers.contains(summarizer);
    }
}
