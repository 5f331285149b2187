package io.compactor.http.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.tenant.TenantSettings;
import io.compactor.records.tenant.Tenants;
import io.compactor.session.Caller;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TenantRatesTest {
    private Duration now = Duration.ZERO;
    private final TenantRates rates = new TenantRates(
            new Tenants(Map.of("a/", new TenantSettings(2, null))),
            "pass",
            new SimpleMeterRegistry(),
            () -> now.toNanos());

    @Test
    void allTokensOfATenantShareItsRateAndNoOtherDoes() {
        assertThat(status("a/", null)).isEqualTo(200);
        assertThat(status("a/team/", null)).isEqualTo(200);
        assertThat(status("a/", null)).isEqualTo(429);
        assertThat(status("b/", null)).isEqualTo(200);
        assertThat(status("", null)).isEqualTo(200);

        now = now.plusMillis(501);
        assertThat(status("a/", null)).isEqualTo(200);
        assertThat(status("a/", null)).isEqualTo(429);
    }

    @Test
    void onlyAnInstanceCanSayThatARequestIsCountedAlready() {
        assertThat(status("a/", "1")).isEqualTo(200);
        assertThat(status("a/", "")).isEqualTo(200);
        assertThat(status("a/", "1")).isEqualTo(429);
        assertThat(status("a/", "pass")).isEqualTo(200);
    }

    private int status(String prefix, String forwarded) {
        try {
            rates.count(new Caller(prefix, true, null), forwarded);
            return 200;
        } catch (ApiError refused) {
            return refused.reply().status();
        }
    }
}
