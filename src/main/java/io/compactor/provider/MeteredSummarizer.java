package io.compactor.provider;

import io.compactor.concurrent.Futures;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.Usage;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts and logs the calls of one summarizer. Every series exists from the start, so that its first rise shows. */
final class MeteredSummarizer implements Summarizer {
    private static final Logger LOG = LoggerFactory.getLogger(MeteredSummarizer.class);
    private static final Duration[] BUCKETS = LongStream.of(
                    100, 500, 1_000, 2_500, 5_000, 10_000, 20_000, 40_000, 80_000, 160_000, 320_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final String name;
    private final Summarizer summarizer;
    private final MeterRegistry meters;
    private final Timer latency;
    private final AtomicInteger inFlight = new AtomicInteger();

    MeteredSummarizer(String name, Summarizer summarizer, MeterRegistry meters) {
        this.name = name;
        this.summarizer = summarizer;
        this.meters = meters;
        this.latency = Timer.builder("compactor.summarizer.latency")
                .description("Time from the start of a summarizer call to its answer or failure")
                .tag("summarizer", name)
                .serviceLevelObjectives(BUCKETS)
                .register(meters);
        Gauge.builder("compactor.summarizer.in.flight", inFlight::get)
                .description("Summarizer calls in flight")
                .tag("summarizer", name)
                .register(meters);
        Arrays.stream(Failure.Type.values()).forEach(this::failures);
        count(Usage.NONE);
    }

    @Override
    public CompletableFuture<CompactionResult> summarize(CompactionRequest request) {
        Timer.Sample sample = Timer.start(meters);
        CompletableFuture<CompactionResult> call = summarizer.summarize(request);
        inFlight.incrementAndGet();
        CompletableFuture<CompactionResult> counted = call.whenComplete((result, error) -> {
            inFlight.decrementAndGet();
            if (result != null) {
                sample.stop(latency);
                count(result);
            }
        });
        // Cancelling goes to the call and not to `counted`, whose callback would then never run.
        CompletableFuture<CompactionResult> outcome = counted.copy();
        Futures.cancelWith(outcome, call);
        return outcome;
    }

    private void count(CompactionResult result) {
        if (result.usage() != null) {
            count(result.usage());
        }
        Failure failure = result.failure();
        if (failure != null) {
            failures(failure.type()).increment();
            LOG.warn(
                    "Summarizer {} failed on request {}, attempt {}: {}: {}",
                    name,
                    result.requestId(),
                    result.attempt(),
                    failure.type().wireName(),
                    failure.message());
        }
    }

    private void count(Usage usage) {
        tokens("input", usage.inputTokens());
        tokens("cache_read", usage.cacheReadTokens());
        tokens("cache_write", usage.cacheWriteTokens());
        tokens("output", usage.outputTokens());
    }

    private void tokens(String kind, long amount) {
        Counter.builder("compactor.summarizer.tokens")
                .description("Tokens that providers reported; input includes cache_read and cache_write")
                .tags("summarizer", name, "kind", kind)
                .register(meters)
                .increment((double) amount);
    }

    private Counter failures(Failure.Type type) {
        return Counter.builder("compactor.summarizer.failures")
                .description("Summarizer calls that gave no summary")
                .tags("summarizer", name, "type", type.wireName())
                .register(meters);
    }
}
