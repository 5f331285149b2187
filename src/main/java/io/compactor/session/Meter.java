package io.compactor.session;

import io.compactor.session.store.proto.StoredMeter;
import io.compactor.transcript.Usage;

/**
 * Turns our estimate of a view into its provider's tokens. The last believed usage report is the anchor, and only what
 * came after it is estimated, at a ratio that the session learns from the steps between its reports.
 */
final class Meter {
    /** How many estimated tokens of evidence weigh as much as the format's usual scale. */
    private static final double PRIOR_WEIGHT = 1_500;
    /** Evidence beyond this much fades, so that the ratio follows a change of model or of language. */
    private static final double MEMORY = 60_000;

    private static final double LEAST_RATIO = 0.4;
    private static final double GREATEST_RATIO = 3;

    /** Stored with the session, so that an upgrade changes no count. */
    private float usualScale;

    private float reportedSum;
    private float estimatedSum;
    /** With {@link #overhead}, explains the whole of the last report; 0 until there is one. */
    private float scale;

    private long overhead;
    /** The estimate of the view when the generation began, or at the end of the response that was last reported. */
    private long anchorEstimate;
    /** What was reported at the anchor; 0 if this generation has no report. */
    private long anchorTokens;

    Meter(double usualScale) {
        this.usualScale = (float) usualScale;
    }

    /** The provider's tokens for each estimated token of new items. */
    double ratio() {
        return (reportedSum + PRIOR_WEIGHT * usualScale) / (estimatedSum + PRIOR_WEIGHT);
    }

    /** The provider's tokens for each estimated token of a whole view. */
    double scale() {
        return scale > 0 ? scale : ratio();
    }

    /** The tokens of every request that the log does not show. */
    long overhead(int declared) {
        return Math.max(declared, overhead);
    }

    /** The size of the current view. */
    long tokens(long estimate, int declaredOverhead) {
        long anchor = anchorTokens > 0 ? anchorTokens : project(anchorEstimate, declaredOverhead);
        return anchor + (long) Math.ceil(ratio() * (estimate - anchorEstimate));
    }

    /** The size of a view that no provider has seen yet. */
    long project(long estimate, int declaredOverhead) {
        return overhead(declaredOverhead) + (long) Math.ceil(scale() * estimate);
    }

    void startGeneration(long estimate) {
        anchorEstimate = estimate;
        anchorTokens = 0;
    }

    /** The last report measured requests without this much more overhead. */
    void addOverhead(int tokens) {
        anchorTokens += anchorTokens > 0 ? Math.max(0, tokens) : 0;
    }

    void forgetReports() {
        scale = 0;
        overhead = 0;
    }

    /** Whether a prompt of this size could have been reported so. */
    static boolean plausible(Usage usage, Size prompt) {
        return usage.inputTokens() > 0 && usage.inputTokens() >= LEAST_RATIO * prompt.textTokens();
    }

    /** Anchors on a plausible report of one response, given the view before it and at its end. */
    void report(Usage usage, Size prompt, Size answered) {
        long step = prompt.tokens() - anchorEstimate;
        if (anchorTokens > 0 && step > 0) {
            learn(usage.inputTokens() - anchorTokens, step);
        }
        double perToken = (double) usage.inputTokens() / Math.max(1, prompt.tokens());
        scale = (float) Math.max(LEAST_RATIO, Math.min(ratio(), perToken));
        overhead = Math.max(0, usage.inputTokens() - Math.round((double) scale * prompt.tokens()));

        // Streaming clients often keep the output count from the start of the stream.
        double shown = ratio() * (answered.textTokens() - prompt.textTokens());
        boolean stale = usage.outputTokens() < shown / 2;
        long output = stale ? Math.round(ratio() * (answered.tokens() - prompt.tokens())) : usage.outputTokens();
        anchorTokens = usage.inputTokens() + output;
        anchorEstimate = answered.tokens();
    }

    private void learn(long reported, long estimated) {
        if (reported < LEAST_RATIO * estimated || reported > GREATEST_RATIO * estimated) {
            return;
        }
        double keep = Math.min(1, MEMORY / (estimatedSum + estimated));
        reportedSum = (float) ((reportedSum + reported) * keep);
        estimatedSum = (float) ((estimatedSum + estimated) * keep);
    }

    StoredMeter stored(StoredMeter before) {
        return before.toBuilder()
                .setUsualScale(usualScale)
                .setReportedSum(reportedSum)
                .setEstimatedSum(estimatedSum)
                .setScale(scale)
                .setOverhead(overhead)
                .setAnchorEstimate(anchorEstimate)
                .setAnchorTokens(anchorTokens)
                .build();
    }

    void read(StoredMeter stored) {
        usualScale = stored.getUsualScale();
        reportedSum = stored.getReportedSum();
        estimatedSum = stored.getEstimatedSum();
        scale = stored.getScale();
        overhead = stored.getOverhead();
        anchorEstimate = stored.getAnchorEstimate();
        anchorTokens = stored.getAnchorTokens();
    }

    /** For a generation that shows the same items. The anchor holds unless much of what it measured has gone. */
    void continueGeneration(long estimate) {
        if (anchorTokens == 0 || estimate < anchorEstimate * 0.9) {
            startGeneration(estimate);
        }
    }
}
