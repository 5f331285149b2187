package io.compactor.session.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.compactor.transcript.Usage;
import org.junit.jupiter.api.Test;

class MeterTest {
    private Meter meter = Meter.of(1.0);
    private long estimate;
    private long reported = 3_000;

    private static Size size(long tokens) {
        return new Size(tokens, tokens, 4 * tokens);
    }

    /** A provider with 3,000 tokens of overhead reports on 2,000 new estimated tokens and an answer of 100. */
    private void turns(int count, double trueRatio) {
        for (int i = 0; i < count; i++) {
            estimate += 2_000;
            reported += Math.round(2_000 * trueRatio);
            long answer = Math.round(100 * trueRatio);
            meter = meter.withReport(new Usage(reported, 0, 0, answer), size(estimate), size(estimate + 100));
            estimate += 100;
            reported += answer;
        }
    }

    @Test
    void withoutReportsTheCountIsTheScaledEstimatePlusTheDeclaredOverhead() {
        assertThat(Meter.of(1.25).tokens(1_000, 200)).isEqualTo(1_450);
    }

    @Test
    void aReportReplacesTheEstimateAndTeachesTheRatioForWhatFollows() {
        turns(20, 1.4);

        assertThat(meter.tokens(estimate, 0)).isEqualTo(reported);
        assertThat(meter.tokens(estimate + 10_000, 0)).isCloseTo(reported + 14_000, within(200L));
    }

    @Test
    void theRatioFollowsAChangeOfTokenizer() {
        turns(100, 1.0);
        turns(100, 1.4);

        assertThat(meter.ratio()).isCloseTo(1.4, within(0.04));
    }

    @Test
    void aJumpThatTheLogCannotExplainTeachesNothing() {
        turns(5, 1.2);
        double learned = meter.ratio();

        turns(1, 10);

        assertThat(meter.ratio()).isEqualTo(learned);
        assertThat(meter.tokens(estimate, 0)).isEqualTo(reported);
    }

    @Test
    void overheadStaysCountedInTheNextGeneration() {
        turns(5, 1.0);

        meter = meter.inNewGeneration(500);

        assertThat(meter.tokens(500, 0)).isEqualTo(3_500);
    }

    @Test
    void anOutputCountFromTheStartOfAStreamIsReplacedByTheEstimate() {
        meter = meter.withReport(new Usage(1_000, 0, 0, 2), size(1_000), size(1_800));

        assertThat(meter.tokens(1_800, 0)).isEqualTo(1_800);
    }

    @Test
    void aReportFarBelowWhatTheLogHoldsIsNotBelieved() {
        assertThat(Meter.plausible(new Usage(12, 0, 0, 5), size(1_000))).isFalse();
        assertThat(Meter.plausible(new Usage(800, 0, 0, 5), size(1_000))).isTrue();
    }
}
