package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.session.store.proto.StoredMeter;
import io.compactor.transcript.Usage;

/**
 * Turns our estimate of a view into its provider's tokens. The last believed usage report is the anchor, and only what
 * came after it is estimated, at a ratio that the session learns from the steps between its reports.
 */
@Internal
public record Meter(StoredMeter stored) {
    /** How many estimated tokens of evidence weigh as much as the format's usual scale. */
    private static final double PRIOR_WEIGHT = 1_500;
    /** Evidence beyond this much fades, so that the ratio follows a change of model or of language. */
    private static final double MEMORY = 60_000;

    private static final double LEAST_RATIO = 0.4;
    private static final double GREATEST_RATIO = 3;

    public static Meter of(double usualScale) {
        return new Meter(
                StoredMeter.newBuilder().setUsualScale((float) usualScale).build());
    }

    /** The provider's tokens for each estimated token of new items. */
    public double ratio() {
        return (stored.getReportedSum() + PRIOR_WEIGHT * stored.getUsualScale())
                / (stored.getEstimatedSum() + PRIOR_WEIGHT);
    }

    /** The provider's tokens for each estimated token of a whole view. */
    public double scale() {
        return stored.getScale() > 0 ? stored.getScale() : ratio();
    }

    /** The tokens of every request that the log does not show. */
    public long overhead(int declared) {
        return Math.max(declared, stored.getOverhead());
    }

    /** The size of the current view. */
    public long tokens(long estimate, int declaredOverhead) {
        long anchor = isAnchored() ? stored.getAnchorTokens() : project(stored.getAnchorEstimate(), declaredOverhead);
        return anchor + (long) Math.ceil(ratio() * (estimate - stored.getAnchorEstimate()));
    }

    /** The size of a view that no provider has seen yet. */
    public long project(long estimate, int declaredOverhead) {
        return overhead(declaredOverhead) + (long) Math.ceil(scale() * estimate);
    }

    public Meter inNewGeneration(long estimate) {
        return changed(stored.toBuilder().setAnchorEstimate(estimate).clearAnchorTokens());
    }

    /** For a generation that shows the same items. The anchor holds unless much of what it measured has gone. */
    public Meter withOtherPrompt(long estimate) {
        return isAnchored() && estimate >= stored.getAnchorEstimate() * 0.9 ? this : inNewGeneration(estimate);
    }

    /** The last report measured requests without this much more overhead. */
    public Meter withMoreOverhead(long tokens) {
        return isAnchored()
                ? changed(stored.toBuilder().setAnchorTokens(stored.getAnchorTokens() + Math.max(0, tokens)))
                : this;
    }

    /** With what another session has learnt. Unless {@code tokens} is 0, that is the size of {@code view}. */
    public Meter copying(double ratio, double scale, long overhead, long tokens, Size view) {
        return changed(StoredMeter.newBuilder()
                .setUsualScale((float) plausible(ratio))
                .setScale((float) plausible(scale))
                .setOverhead(Math.max(0, Math.min(overhead, Integer.MAX_VALUE)))
                .setAnchorEstimate(view.tokens())
                .setAnchorTokens(Math.max(0, Math.min(tokens, Integer.MAX_VALUE))));
    }

    private static double plausible(double ratio) {
        return ratio >= LEAST_RATIO ? Math.min(ratio, GREATEST_RATIO) : LEAST_RATIO;
    }

    public Meter withoutReports() {
        return changed(stored.toBuilder().clearScale().clearOverhead());
    }

    /** Whether a prompt of this size could have been reported so. */
    public static boolean plausible(Usage usage, Size prompt) {
        return usage.inputTokens() > 0 && usage.inputTokens() >= LEAST_RATIO * prompt.textTokens();
    }

    /** Anchors on a plausible report of one response, given the view before it and at its end. */
    public Meter withReport(Usage usage, Size prompt, Size answered) {
        Meter learned =
                learning(usage.inputTokens() - stored.getAnchorTokens(), prompt.tokens() - stored.getAnchorEstimate());
        double ratio = learned.ratio();
        double perToken = (double) usage.inputTokens() / Math.max(1, prompt.tokens());
        float scale = (float) Math.max(LEAST_RATIO, Math.min(ratio, perToken));
        // Streaming clients often keep the output count from the start of the stream.
        boolean stale = usage.outputTokens() < ratio * (answered.textTokens() - prompt.textTokens()) / 2;
        long output = stale ? Math.round(ratio * (answered.tokens() - prompt.tokens())) : usage.outputTokens();
        return changed(learned.stored.toBuilder()
                .setScale(scale)
                .setOverhead(Math.max(0, usage.inputTokens() - Math.round((double) scale * prompt.tokens())))
                .setAnchorTokens(usage.inputTokens() + output)
                .setAnchorEstimate(answered.tokens()));
    }

    private Meter learning(long reported, long estimated) {
        if (!isAnchored()
                || estimated <= 0
                || reported < LEAST_RATIO * estimated
                || reported > GREATEST_RATIO * estimated) {
            return this;
        }
        double keep = Math.min(1, MEMORY / (stored.getEstimatedSum() + estimated));
        return changed(stored.toBuilder()
                .setReportedSum((float) ((stored.getReportedSum() + reported) * keep))
                .setEstimatedSum((float) ((stored.getEstimatedSum() + estimated) * keep)));
    }

    private boolean isAnchored() {
        return stored.getAnchorTokens() > 0;
    }

    private static Meter changed(StoredMeter.Builder stored) {
        return new Meter(stored.build());
    }
}
