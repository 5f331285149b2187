package io.compactor.provider;

import io.compactor.concurrent.Futures;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.records.tenant.Tenants;
import io.compactor.records.tenant.TokenBucket;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Usage;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Holds each tenant to its {@code summary_tokens_per_hour}. A call is charged an estimate before it starts, so that a
 * burst cannot overspend, and what the provider reports once it ends.
 */
final class SummaryBudgets {
    private static final int BYTES_PER_TOKEN = 4;

    private record Budget(TokenBucket tokens, Counter refusals) {}

    private final Tenants tenants;
    private final Map<String, Budget> budgets = new HashMap<>();

    SummaryBudgets(Tenants tenants, MeterRegistry meters) {
        this.tenants = tenants;
        tenants.byPrefix().forEach((prefix, settings) -> {
            Long hourly = settings.summaryTokensPerHour();
            if (hourly != null) {
                Counter refusals = Counter.builder("compactor.tenant.refused.summaries")
                        .description("Summarizer calls that summary_tokens_per_hour kept from being made")
                        .tag("tenant", prefix)
                        .register(meters);
                budgets.put(
                        prefix, new Budget(new TokenBucket(hourly, Duration.ofHours(1), System::nanoTime), refusals));
            }
        });
    }

    /** Asks {@code model}, or {@code ifSpent} if the session's tenant cannot afford that now. */
    CompletableFuture<CompactionResult> call(
            Summarizer model,
            CompactionRequest request,
            Function<Failure, CompletableFuture<CompactionResult>> ifSpent) {
        Budget budget = budgets.get(tenants.of(request.sessionId()));
        if (budget == null) {
            return model.summarize(request);
        }
        long estimate = estimate(request);
        if (!budget.tokens.tryTake(estimate)) {
            budget.refusals.increment();
            return ifSpent.apply(new Failure(
                    Failure.Type.QUOTA,
                    "the tenant has spent its summary_tokens_per_hour",
                    budget.tokens.timeUntil(estimate).toMillis(),
                    null));
        }
        return Futures.map(model.summarize(request), result -> {
            budget.tokens.settle(spent(result, estimate) - estimate);
            return result;
        });
    }

    private static long estimate(CompactionRequest request) {
        long bytes = (request.context() != null ? request.context().items() : request.items())
                .stream().mapToLong(RawJson::length).sum();
        int previous = Objects.requireNonNullElse(request.previousSummary(), "").length();
        return (bytes + previous) / BYTES_PER_TOKEN + request.maxTokens();
    }

    /** Where no usage is reported, a model that answered or ran out of time is taken to have used the estimate. */
    private static long spent(CompactionResult result, long estimate) {
        Usage usage = result.usage();
        if (usage != null && !usage.isEmpty()) {
            return usage.inputTokens() + usage.outputTokens();
        }
        Failure failure = result.source() == Source.LOCAL ? result.fallbackFor() : result.failure();
        boolean worked = failure == null
                || failure.type() == Failure.Type.TIMEOUT
                || failure.type().remedy() == Failure.Remedy.ASK_AGAIN;
        return worked ? estimate : 0;
    }
}
