package io.compactor.topology.metrics;

import io.compactor.records.Reason;
import io.compactor.records.Refusal;
import io.compactor.records.Source;
import io.compactor.session.Output;
import io.compactor.session.Receipt;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Counts what the processors do. Every series exists from the start, so that its first rise shows. Work that is redone
 * after a failed transaction is counted again.
 */
public final class PipelineMetrics {
    private static final double[] TOKEN_BUCKETS = {4e3, 8e3, 16e3, 32e3, 64e3, 128e3, 256e3, 512e3, 1024e3};

    private final MeterRegistry registry;
    private final Consumer<Output.Accounted> accounts;
    private final Map<Receipt.Outcome, Counter> events;
    private final Map<Refusal.Code, Counter> rejections;
    private final Map<Output.Verdict, Counter> results;
    private final Counter requests;
    private final Counter windows;
    private final DistributionSummary tokensBefore;
    private final DistributionSummary tokensAfter;

    public PipelineMetrics(MeterRegistry registry) {
        this(registry, new AccountMetrics(registry, List.of()));
    }

    public PipelineMetrics(MeterRegistry registry, Consumer<Output.Accounted> accounts) {
        this.accounts = accounts;
        this.registry = registry;
        events = each(Receipt.Outcome.values(), outcome -> counter("events", "Events", "outcome", outcome.wireName()));
        rejections =
                each(Refusal.Code.values(), code -> counter("rejections", "Refused records", "code", code.wireName()));
        results =
                each(Output.Verdict.values(), verdict -> counter("results", "Results", "verdict", verdict.wireName()));
        requests = counter("requests", "Requests for a summary, retries included");
        windows = counter("windows", "Windows and tombstones published");
        tokensBefore = tokens("before");
        tokensAfter = tokens("after");
        for (Reason reason : Reason.values()) {
            for (Source source : Source.values()) {
                compactions(reason, source);
            }
        }
    }

    public void count(Output output) {
        if (output instanceof Output.Handled handled) {
            Refusal refusal = handled.receipt().refusal();
            if (refusal != null) {
                rejected(refusal.code());
            } else {
                increment(events, handled.receipt().outcome());
            }
        } else if (output instanceof Output.Judged judged) {
            increment(results, judged.verdict());
        } else if (output instanceof Output.Checkpointed checkpoint) {
            compactions(checkpoint.reason(), checkpoint.source()).increment();
            tokensBefore.record((double) checkpoint.tokensBefore());
            tokensAfter.record((double) checkpoint.tokensAfter());
        } else if (output instanceof Output.Accounted accounted) {
            accounts.accept(accounted);
        } else if (output instanceof Output.Request) {
            requests.increment();
        } else if (output instanceof Output.Window) {
            windows.increment();
        }
    }

    public void rejected(Refusal.Code code) {
        increment(events, Receipt.Outcome.REJECTED);
        increment(rejections, code);
    }

    private Counter compactions(Reason reason, Source source) {
        return counter("compactions", "Checkpoints", "reason", reason.wireName(), "source", source.wireName());
    }

    private Counter counter(String name, String description, String... tags) {
        return Counter.builder("compactor." + name)
                .description(description)
                .tags(tags)
                .register(registry);
    }

    private DistributionSummary tokens(String when) {
        return DistributionSummary.builder("compactor.compaction.tokens." + when)
                .description("A context's tokens " + when + " a checkpoint")
                .serviceLevelObjectives(TOKEN_BUCKETS)
                .register(registry);
    }

    private static <E> Map<E, Counter> each(E[] values, Function<E, Counter> counter) {
        return Arrays.stream(values).collect(Collectors.toUnmodifiableMap(value -> value, counter));
    }

    private static <E> void increment(Map<E, Counter> counters, E key) {
        Objects.requireNonNull(counters.get(key)).increment();
    }
}
