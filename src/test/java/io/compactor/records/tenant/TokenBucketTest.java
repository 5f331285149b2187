package io.compactor.records.tenant;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class TokenBucketTest {
    private Duration now = Duration.ZERO;
    private final TokenBucket allowance = new TokenBucket(60, Duration.ofHours(1), () -> now.toNanos());

    @Test
    void itRefillsSteadilyAndSavesUpNoMoreThanOnePeriod() {
        now = Duration.ofDays(1);
        assertThat(allowance.tryTake(60)).isTrue();
        assertThat(allowance.tryTake(1)).isFalse();

        now = now.plusSeconds(10 * 60 + 1);
        assertThat(allowance.tryTake(11)).isFalse();
        assertThat(allowance.tryTake(10)).isTrue();
    }

    @Test
    void anAmountAboveTheLimitPassesWhenFullAndIsPaidOffBeforeTheNext() {
        assertThat(allowance.tryTake(120)).isTrue();

        assertThat(allowance.timeUntil(1)).isCloseTo(Duration.ofMinutes(61), Duration.ofMillis(1));
    }

    @Test
    void whatWasNotUsedIsGivenBackButNeverAboveTheLimit() {
        assertThat(allowance.tryTake(50)).isTrue();
        allowance.settle(-500);

        assertThat(allowance.tryTake(60)).isTrue();
        assertThat(allowance.tryTake(1)).isFalse();
    }
}
