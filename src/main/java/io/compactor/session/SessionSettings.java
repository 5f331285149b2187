package io.compactor.session;

import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.summary.SummarizerProfile;
import java.util.Map;

/**
 * What the state machine takes from the configuration.
 *
 * @param defaults the policy that a new session starts with
 * @param summarizers the configured ones; without one named "default", that name means the local summarizer
 */
public record SessionSettings(Policy defaults, Limits limits, Map<String, SummarizerProfile> summarizers) {
    public static final SessionSettings DEFAULT = new SessionSettings(Policy.DEFAULT, Limits.DEFAULT, Map.of());

    /** Throws {@link Refusal} if the policy names a summarizer that does not exist. */
    public void checkSummarizer(Policy policy) {
        String name = policy.summarizer();
        boolean builtIn =
                name.equals(Policy.DEFAULT_SUMMARIZER) || name.equals(Policy.LOCAL) || name.equals(Policy.DROP);
        if (!builtIn && !summarizers.containsKey(name)) {
            throw new Refusal(
                    Refusal.Code.INVALID_POLICY, "`summarizer` " + Refusal.quoted(name) + " is not configured");
        }
    }

    @Internal
    public SummarizerProfile profileOf(Policy policy) {
        return summarizers.getOrDefault(policy.summarizer(), SummarizerProfile.LOCAL);
    }
}
