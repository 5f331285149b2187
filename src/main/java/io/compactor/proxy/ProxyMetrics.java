package io.compactor.proxy;

import io.compactor.history.Prepared;
import io.compactor.records.Named;
import io.compactor.transcript.Format;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.Optional;

/** The meters of one upstream, or of {@code /v1/prepare}. Every label is configured or comes from a fixed set. */
record ProxyMetrics(MeterRegistry registry, String upstream) {
    /** What was done to a request. */
    enum Outcome implements Named {
        UNTOUCHED,
        COMPACTED,
        OBSERVED,
        /** Its route is not compacted, or it does not hold its history. */
        PASSED,
        UNREADABLE
    }

    /** {@code answer} is the class of the status, such as {@code 2xx}, or {@code failed} or {@code abandoned}. */
    void request(Optional<Format> api, Outcome outcome, String answer) {
        counter("compactor.proxy.requests", "Requests that send a whole history, or pass through the proxy")
                .tags("api", api.map(Format::name).orElse("other"), "outcome", outcome.wireName(), "answer", answer)
                .register(registry)
                .increment();
    }

    void retry(String cause) {
        counter("compactor.proxy.retries", "Requests sent again after the upstream refused them")
                .tag("cause", cause)
                .register(registry)
                .increment();
    }

    /** What is planned differs from what is forwarded only under {@code observe}. */
    void tokens(Prepared prepared, Outcome outcome) {
        long held = prepared.originalTokens();
        long planned = planned(prepared, outcome);
        Map.of("held", held, "planned", planned, "forwarded", outcome == Outcome.OBSERVED ? held : planned)
                .forEach((kind, tokens) -> counter(
                                "compactor.proxy.tokens", "Estimated tokens of the requests that the upstream took")
                        .tag("kind", kind)
                        .register(registry)
                        .increment((double) tokens));
    }

    static long planned(Prepared prepared, Outcome outcome) {
        return outcome == Outcome.UNTOUCHED ? prepared.originalTokens() : prepared.tokens();
    }

    private Counter.Builder counter(String name, String description) {
        return Counter.builder(name).description(description).tag("upstream", upstream);
    }
}
