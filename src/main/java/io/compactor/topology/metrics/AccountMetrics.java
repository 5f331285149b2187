package io.compactor.topology.metrics;

import io.compactor.Internal;
import io.compactor.records.cost.Account;
import io.compactor.session.Output;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Sums the sessions' accounts by tenant. A session belongs to the longest configured prefix that its id starts with. */
@Internal
public final class AccountMetrics implements Consumer<Output.Accounted> {
    private enum Name {
        TOKENS("compactor.account.tokens", "Tokens of model calls and of summaries"),
        COST(
                "compactor.account.cost",
                "What input and summaries cost with compaction and without, at the policies' prices");

        final String meter;
        final String description;

        Name(String meter, String description) {
            this.meter = meter;
            this.description = description;
        }
    }

    private record Series(Name name, String kind, ToDoubleFunction<Account> amount) {}

    private record Key(String tenant, boolean observed, String kind) {}

    private static final List<Series> SERIES = List.of(
            new Series(Name.TOKENS, "sent", Account::sentTokens),
            new Series(Name.TOKENS, "spared", Account::sparedTokens),
            new Series(Name.TOKENS, "lost_cache", Account::lostCacheTokens),
            new Series(Name.TOKENS, "summary_input", Account::summaryInputTokens),
            new Series(Name.TOKENS, "summary_output", Account::summaryOutputTokens),
            new Series(Name.COST, "with", Account::cost),
            new Series(Name.COST, "without", Account::costWithout));

    private final List<String> tenants;
    private final Map<Key, Counter> counters = new HashMap<>();

    public AccountMetrics(MeterRegistry registry, Collection<String> prefixes) {
        tenants = Stream.concat(prefixes.stream(), Stream.of(""))
                .distinct()
                .sorted(Comparator.comparing(String::length).reversed())
                .toList();
        for (String tenant : tenants) {
            for (boolean observed : List.of(false, true)) {
                SERIES.forEach(series -> counters.put(
                        new Key(tenant, observed, series.kind),
                        Counter.builder(series.name.meter)
                                .description(series.name.description)
                                .tags("tenant", tenant, "mode", observed ? "observed" : "applied", "kind", series.kind)
                                .register(registry)));
            }
        }
    }

    @Override
    public void accept(Output.Accounted output) {
        String tenant = tenants.stream()
                .filter(output.sessionId()::startsWith)
                .findFirst()
                .orElseThrow();
        for (Series series : SERIES) {
            Objects.requireNonNull(counters.get(new Key(tenant, output.observed(), series.kind)))
                    .increment(series.amount.applyAsDouble(output.added()));
        }
    }
}
