package io.compactor.session.machine;

import io.compactor.records.CompactionResult;
import io.compactor.records.Source;
import io.compactor.records.cost.Account;
import io.compactor.records.cost.Rates;
import io.compactor.records.cost.Spending;
import io.compactor.session.plan.CostTrigger;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.store.proto.StoredAccount;
import io.compactor.session.store.proto.StoredLastCall;
import io.compactor.session.store.proto.StoredRequest;
import io.compactor.transcript.Tokens;
import io.compactor.transcript.Usage;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * Works out a session's account after model calls or a summary. Each call is priced twice: as it was sent, and as it
 * would have been with the whole history. Either way, the start that it shares with the call before is cached.
 */
final class Accounting {
    private static final int RESULTS_REMEMBERED = 4;
    private static final long MOST_REPORTED = 1_000_000_000;

    private final Log log;
    private final Header header;
    private final Spending spending;
    private final long now;
    private final StoredAccount.Builder stored;
    private Account added = Account.NONE;

    Accounting(Log log, long now) {
        this.log = log;
        this.header = log.header();
        this.spending = header.policy().spending();
        this.now = now;
        this.stored = header.account().toBuilder();
    }

    Account added() {
        return added;
    }

    StoredAccount.Builder stored() {
        Account sum = header.totals().plus(added);
        stored.getTotalsBuilder()
                .setCalls(sum.calls())
                .setSentTokens(sum.sentTokens())
                .setSparedTokens(sum.sparedTokens())
                .setLostCacheTokens(sum.lostCacheTokens())
                .setSummaryInputTokens(sum.summaryInputTokens())
                .setSummaryOutputTokens(sum.summaryOutputTokens())
                .setCost(sum.cost())
                .setCostWithout(sum.costWithout());
        return stored;
    }

    /**
     * Counts a call for each response among the items that the view now ends with.
     *
     * @param before the estimate of the view without them
     * @param late whether the first response answers an earlier generation
     */
    Accounting responses(long before, List<Entry> appended, boolean late) {
        long view = before;
        for (Entry entry : appended) {
            if (entry.startsGroup() && entry.role().byModel()) {
                call(view, late && added.calls() == 0);
            }
            view += entry.facts().tokens();
        }
        return this;
    }

    /** Counts a call that is about to be sent with the view as it is. */
    Accounting request() {
        call(header.size().tokens(), false);
        return this;
    }

    private void call(long current, boolean late) {
        StoredLastCall last = stored.getLastCall();
        long whole = current + header.generation().getSparedTokens();
        long spared = late ? Math.min(whole, last.getSparedTokens()) : whole - current;
        long view = whole - spared;
        long sent =
                Math.max(0, late ? scaled(view) + overhead() : header.meter().tokens(view, declaredOverhead()));
        long without = sent + scaled(spared);

        boolean warm = isCached();
        long grown = scaled(Math.max(0, whole - last.getViewTokens() - last.getSparedTokens()));
        long freshWithout = warm ? Math.min(without, grown) : without;
        boolean changed = warm && !late && last.hasIntactTokens();
        long fresh = Math.min(sent, changed ? scaled(Math.max(0, view - last.getIntactTokens())) : freshWithout);

        Rates prices = spending.prices();
        added = added.plus(new Account(
                1,
                sent,
                without - sent,
                Math.max(0, fresh - freshWithout),
                0,
                0,
                prices.ofInput(sent, sent - fresh),
                prices.ofInput(without, without - freshWithout)));
        if (spending.compactByCost() && !late) {
            stored.setRereadingCost(
                    stored.getRereadingCost() + CostTrigger.of(log).rereading(view, warm));
        }
        StoredLastCall.Builder next = stored.getLastCallBuilder();
        (late ? next : next.clearIntactTokens()).setAt(now).setViewTokens(view).setSparedTokens(spared);
    }

    /** The account once a checkpoint leaves only the first {@code intact} tokens of the view as they were. */
    static StoredAccount.Builder afterChange(StoredAccount before, long intact, boolean compacts) {
        StoredAccount.Builder account = before.toBuilder();
        if (account.hasLastCall()) {
            StoredLastCall last = account.getLastCall();
            long sofar = last.hasIntactTokens() ? last.getIntactTokens() : last.getViewTokens();
            account.getLastCallBuilder().setIntactTokens(Math.min(sofar, intact));
        }
        return compacts ? account.clearRereadingCost().clearReadableTokens() : account;
    }

    /** A cache that is not known to expire is taken to last, which understates the savings. */
    private boolean isCached() {
        Duration lifetime = spending.compactWhenIdle();
        return stored.hasLastCall()
                && (lifetime == null || now - stored.getLastCall().getAt() < lifetime.toMillis());
    }

    /** Counts what a result has cost, whether it is of any use or not. */
    Accounting result(CompactionResult result) {
        Usage usage = billed(result);
        int hash = Objects.hash(result.requestId(), result.attempt(), result.startedAt());
        if (usage.isEmpty() || stored.getPaidResultsList().contains(hash)) {
            return this;
        }
        List<Integer> paid = List.copyOf(stored.addPaidResults(hash).getPaidResultsList());
        stored.clearPaidResults()
                .addAllPaidResults(paid.subList(Math.max(0, paid.size() - RESULTS_REMEMBERED), paid.size()));
        added = added.plus(ofSummary(usage, spending));
        return this;
    }

    static Account ofSummary(Usage usage, Spending spending) {
        Usage bounded = new Usage(
                bounded(usage.inputTokens()), bounded(usage.cacheReadTokens()), 0, bounded(usage.outputTokens()));
        double cost = spending.summarizerPrices().of(bounded);
        return new Account(0, 0, 0, 0, bounded.inputTokens(), bounded.outputTokens(), cost, 0);
    }

    /** What the result reports, or else our estimate. */
    private Usage billed(CompactionResult result) {
        if (result.usage() != null && !result.usage().isEmpty()) {
            return result.usage();
        }
        StoredRequest pending = header.work().getPending();
        boolean free = result.source() == Source.LOCAL && !stored.getPricesDigests();
        if (free || result.failure() != null || !pending.getId().equals(result.requestId())) {
            return Usage.NONE;
        }
        long output = result.summary() == null ? pending.getMaxTokens() : Tokens.of(result.summary());
        return new Usage(scaled(pending.getPromptTokens()), 0, 0, scaled(output));
    }

    private static long bounded(long tokens) {
        return Math.max(0, Math.min(MOST_REPORTED, tokens));
    }

    private long scaled(long estimate) {
        return Math.round(header.meter().scale() * estimate);
    }

    private long overhead() {
        return header.meter().overhead(declaredOverhead());
    }

    private int declaredOverhead() {
        return header.policy().overheadTokens();
    }
}
