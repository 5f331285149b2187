package io.compactor.records;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
    @ParameterizedTest
    @CsvSource({
        "250ms, PT0.25S, 250ms",
        "0.1s, PT0.1S, 100ms",
        "1h30m, PT90M, 90m",
        "1h 30m, PT90M, 90m",
        "48h, P2D, 2d",
        "PT5M, PT5M, 5m"
    })
    void aDurationIsReadAsWrittenAndShownInItsLargestUnit(String text, Duration duration, String shown) {
        assertThat(Durations.parse(text)).contains(duration);
        assertThat(Durations.format(duration)).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "30", "s", "-5s", "5 minutes", "5m!", "P", "PT-1S", "999999999999d"})
    void anythingElseIsNoDuration(String text) {
        assertThat(Durations.parse(text)).isEmpty();
    }
}
