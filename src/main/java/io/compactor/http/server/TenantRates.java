package io.compactor.http.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import io.compactor.records.tenant.TenantSettings;
import io.compactor.records.tenant.Tenants;
import io.compactor.records.tenant.TokenBucket;
import io.compactor.session.Caller;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Holds each tenant to its {@code requests_per_second}. A request counts at the instance that its client called. */
@Internal
public final class TenantRates {
    private record Rate(int perSecond, TokenBucket requests, Counter refusals) {}

    private final Tenants tenants;
    private final byte[] pass;
    private final Map<String, Rate> rates = new HashMap<>();

    /** {@code pass} marks the requests that another instance has passed on, and no client knows it. */
    public TenantRates(Tenants tenants, String pass, MeterRegistry meters, LongSupplier nanoClock) {
        this.tenants = tenants;
        this.pass = pass.getBytes(UTF_8);
        for (String prefix : tenants.prefixes()) {
            Counter refusals = Counter.builder("compactor.tenant.refused.requests")
                    .description("Requests above requests_per_second")
                    .tag("tenant", prefix)
                    .register(meters);
            TenantSettings settings = tenants.byPrefix().get(prefix);
            Integer limit = settings == null ? null : settings.requestsPerSecond();
            if (limit != null) {
                rates.put(prefix, new Rate(limit, new TokenBucket(limit, Duration.ofSeconds(1), nanoClock), refusals));
            }
        }
    }

    /** Takes the header {@code Compactor-Forwarded}. Throws {@link ApiError} above the rate. */
    void count(Caller caller, @Nullable String forwarded) {
        Rate rate = rates.isEmpty() ? null : rates.get(tenants.of(caller.prefix()));
        if (rate == null || (forwarded != null && MessageDigest.isEqual(pass, forwarded.getBytes(UTF_8)))) {
            return;
        }
        if (!rate.requests.tryTake(1)) {
            rate.refusals.increment();
            throw new ApiError(ApiError.Code.OVERLOADED, "the tenant is at its requests_per_second, " + rate.perSecond);
        }
    }
}
