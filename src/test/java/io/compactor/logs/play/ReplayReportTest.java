package io.compactor.logs.play;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReplayReportTest {
    @Test
    void tableHasARowForEachLogAndTheirTotal() {
        String report = ReplayReport.of(List.of(trace("a", List.of(100L, 900L), 0), trace("b\033[2J", List.of(5L), 0)));

        assertThat(report)
                .containsPattern("a +12 +3,400 +900 +1,000 +2 +1.5 s +750 ms")
                .containsPattern("Total +24 +6,800 +4 +3.0 s +1,000 ms")
                .contains("b?[2J")
                .endsWith("All 3 contexts fit.\n");
    }

    @Test
    void chartOfALongLogKeepsASinglePeak() {
        List<Long> sizes = new ArrayList<>(Collections.nCopies(1_000, 100L));
        sizes.set(501, 1_200L);

        assertThat(ReplayReport.of(List.of(trace("a", sizes, 1))))
                .contains("1,200 │" + " ".repeat(32) + "█\n")
                .endsWith("1 of 1,000 contexts did not fit.\n");
    }

    private static Trace trace(String name, List<Long> sizes, int overLimit) {
        return new Trace(name, 12, 3_400, sizes, 1_000, overLimit, 2, Duration.ofMillis(1_500), List.of());
    }
}
