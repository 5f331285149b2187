package io.compactor.history;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Policy;
import io.compactor.session.SessionSettings;

/**
 * The policy of one request's session.
 *
 * @param changes what its events say, over the service's defaults
 * @param pricesDigests whether the request is only observed, and a model would otherwise write its summaries
 */
record RequestPolicy(ObjectNode changes, Policy inForce, boolean pricesDigests) {
    private static final String IDLE_EXPIRY = "7d";

    /** {@code shownWindow} is what a refusal has shown of the model's window, or 0. Throws {@link Refusal}. */
    static RequestPolicy of(SessionSettings settings, Terms terms, long outputCap, long shownWindow) {
        ObjectNode changes = terms.policy().deepCopy();
        Policy configured = settings.defaults().with(changes);
        long window = shownWindow > 0 ? Math.min(shownWindow, configured.contextWindow()) : configured.contextWindow();
        long reserved = window < configured.contextWindow()
                ? Math.min(window / 8, configured.reservedOutputTokens())
                : configured.reservedOutputTokens();
        // A cap that would take nearly all of the window was not chosen for that window.
        reserved = Math.max(reserved, outputCap <= window * 3 / 4 ? outputCap : window / 4);
        changes.put("context_window", window).put("reserved_output_tokens", reserved);
        long limit = window - reserved;
        Integer threshold = configured.compactThreshold();
        changes.put(
                "compact_threshold",
                threshold != null && threshold <= limit * configured.emergencyPercent() / 100 ? threshold : null);
        if (configured.expireWhenIdle() == null && !changes.has("expire_when_idle")) {
            changes.put("expire_when_idle", IDLE_EXPIRY);
        }
        changes.put("summarizer", terms.observe() ? Policy.LOCAL : configured.summarizer());
        Policy inForce = settings.defaults().with(changes);
        settings.checkSummarizer(inForce);
        return new RequestPolicy(
                changes, inForce, terms.observe() && settings.summarizers().containsKey(configured.summarizer()));
    }
}
