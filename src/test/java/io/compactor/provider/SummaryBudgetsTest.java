package io.compactor.provider;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.tenant.TenantSettings;
import io.compactor.records.tenant.Tenants;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.testing.SummaryRequests;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each request may cost a little over 1,000 tokens, and costs far less. */
class SummaryBudgetsTest {
    @AutoClose
    private final StandInModel model = new StandInModel();

    private final Summarizers summarizers = new Summarizers(
            Map.of("default", SummaryRequests.settings(model.url(), "")),
            new Tenants(Map.of("a/", new TenantSettings(null, 2_500L), "a/free/", new TenantSettings(null, null))),
            Map.of(),
            new SimpleMeterRegistry());

    @Test
    void aBurstCannotOverspendAndOthersAndTheDigestStayFree() {
        CompletableFuture<Void> released = model.hold();
        List<CompletableFuture<CompactionResult>> burst =
                Stream.of("a/1", "a/2", "a/3", "a/free/1", "b/1").map(this::ask).toList();
        CompactionResult digest = summarizers
                .summarize(SummaryRequests.request("session_id: 'a/4', summarizer: 'local'"))
                .join();
        released.complete(null);

        assertThat(burst).map(result -> result.join().summary() != null).containsExactly(true, true, false, true, true);
        assertThat(digest.summary()).isNotNull();
        assertThat(model.calls()).hasSize(4);
        Failure spent = burst.get(2).join().failure();
        assertThat(spent.type()).isEqualTo(Failure.Type.QUOTA);
        assertThat(spent.retryAfterMs()).isPositive();
    }

    @Test
    void onlyWhatTheProviderReportsIsCharged() {
        int answered = 0;
        long used = 0;
        for (CompactionResult next = ask("a/1").join();
                next.failure() == null && answered < 1_000;
                next = ask("a/1").join()) {
            answered++;
            used += next.usage().inputTokens() + next.usage().outputTokens();
        }

        assertThat(answered).isGreaterThan(2);
        assertThat(used).isBetween(1_400L, 2_500L);
    }

    @Test
    void aCallThatTheProviderTurnsAwayCostsNothing() {
        model.script(call -> StandInReply.error(401, "invalid_api_key", "wrong key"));

        for (int i = 0; i < 5; i++) {
            assertThat(ask("a/1").join().failure().type()).isEqualTo(Failure.Type.AUTH);
        }
    }

    private CompletableFuture<CompactionResult> ask(String session) {
        return summarizers.summarize(SummaryRequests.request("session_id: '" + session + "'"));
    }
}
