package io.compactor.session.plan;

import io.compactor.Internal;
import io.compactor.records.Policy;
import io.compactor.records.cost.Rates;
import io.compactor.records.cost.Spending;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Usage;
import java.util.List;

/**
 * Weighs reading old history at every call against compacting it. Nobody knows how long a session will go on, so it
 * compacts once the two have cost the same. It reads only the header.
 */
@Internal
public record CostTrigger(Header header, Budgets budgets) {
    public static CostTrigger of(Log log) {
        return new CostTrigger(log.header(), Budgets.of(log));
    }

    /** What a call with a view of this estimate pays for the part that a compaction would take out. */
    public double rereading(long view, boolean cached) {
        long foldable = scaled(Math.max(0, view - floor() - kept()));
        return spending().prices().ofInput(foldable, cached ? foldable : 0);
    }

    public boolean isDue(SummarizerProfile profile) {
        double paid = header.account().getRereadingCost();
        return spending().compactByCost() && paid > 0 && paid >= lostCache() + summary(profile);
    }

    /** About what a summarizer would read of these items. */
    public long readable(List<Entry> entries) {
        long tokens = 0;
        for (Entry entry : entries) {
            long clipped = (long) spending().clipTokens()
                    * (entry.facts().calls().size() + entry.facts().results().size());
            tokens += Math.min(entry.facts().textTokens(), clipped == 0 ? Long.MAX_VALUE : clipped);
        }
        return tokens;
    }

    private double lostCache() {
        Rates prices = spending().prices();
        long tokens = scaled(kept());
        return prices.ofInput(tokens, 0) - prices.ofInput(tokens, tokens);
    }

    private double summary(SummarizerProfile profile) {
        if (!header.paysFor(profile) || header.policy().summarizer().equals(Policy.DROP)) {
            return 0;
        }
        long output = scaled(budgets.summary);
        Usage usage = switch (profile.input()) {
            case SPAN -> new Usage(scaled(header.account().getReadableTokens()) + output, 0, 0, output);
            case CONTEXT_TO_CUT -> new Usage(header.tokens(), 0, 0, output);
            case WHOLE_CONTEXT -> new Usage(header.tokens(), header.tokens(), 0, output);
        };
        return spending().summarizerPrices().of(usage);
    }

    /** What a compaction leaves above the floor. */
    private long kept() {
        return budgets.recent + budgets.user + budgets.summary + budgets.references;
    }

    private long floor() {
        return Math.max(header.floor().tokens(), header.promptSize().tokens());
    }

    private long scaled(long estimate) {
        return Math.round(header.meter().scale() * estimate);
    }

    private Spending spending() {
        return header.policy().spending();
    }
}
