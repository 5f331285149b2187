package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context.Status;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.session.Output.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

/** The summarizer's {@code retry_delay} is 100 ms here. */
class RetriesTest {
    private final Talk talk = new Talk("");
    private final CompactionRequest first = talk.turnsUntilRequest();

    @Test
    void errorsBackOffUpToSixtyTimesTheFirstDelay() {
        List<Long> delays = new ArrayList<>();
        for (int i = 0; i < 9; i++) {
            talk.fail(Failure.of(Failure.Type.UNAVAILABLE, "down"));
            delays.add(untilNextAttempt(100));
        }
        assertThat(delays).containsExactly(100L, 200L, 400L, 800L, 1_600L, 3_200L, 6_000L, 6_000L, 6_000L);
        assertThat(talk.context().problem().code()).isEqualTo("summarizer_failed");
        assertThat(talk.summarize(first, "A late answer to the first attempt.")).isEqualTo(Verdict.APPLIED);
        assertThat(talk.context().status()).isEqualTo(Status.OK);
    }

    @Test
    void aHintIsHonouredAndABadKeyWaitsLongest() {
        talk.fail(new Failure(Failure.Type.RATE_LIMITED, "slow down", 9_000L, null));
        assertThat(untilNextAttempt(100)).isEqualTo(9_000);
        talk.fail(Failure.of(Failure.Type.AUTH, "bad key"));
        assertThat(untilNextAttempt(100)).isEqualTo(6_000);
    }

    @Test
    void silenceGetsALongWatchdogThatDoubles() {
        assertThat(untilNextAttempt(60_000)).isEqualTo(15 * 60_000);
        assertThat(untilNextAttempt(60_000)).isEqualTo(30 * 60_000);
    }

    @Test
    void aRepeatedFailureCountsOnce() {
        CompactionResult blank = CompactionResult.summary(first, " ", Source.MODEL);
        assertThat(List.of(talk.answer(blank), talk.answer(blank), talk.answer(blank)))
                .containsExactly(Verdict.FAILED, Verdict.STALE, Verdict.STALE);
    }

    @Test
    void theThirdBadAnswerMovesOnWithADigestUntilTheNextGoodSummary() {
        for (int i = 0; i < 2; i++) {
            int asked = talk.request().targetTokens();
            talk.fail(Failure.of(Failure.Type.TRUNCATED, "cut off"));
            untilNextAttempt(100);
            assertThat(talk.request().targetTokens()).isLessThan(asked);
            assertThat(talk.request().cutOffs()).isEqualTo(i + 1);
        }
        assertThat(talk.fail(Failure.of(Failure.Type.REFUSED, "no"))).isEqualTo(Verdict.GAVE_UP);
        assertThat(talk.context().checkpoint().source()).isEqualTo(Source.LOCAL);
        assertThat(talk.context().checkpoint().summarizedThrough())
                .isEqualTo(first.range().to());
        assertThat(talk.turns(1).status()).isEqualTo(Status.DEGRADED);
        talk.turnsUntilRequest();
        assertThat(talk.settle().status()).isEqualTo(Status.OK);
    }

    @Test
    void aFallbacksDigestLeavesTheSessionDegradedUntilTheModelIsBack() {
        talk.answer(CompactionResult.summary(first, "A digest.", Source.LOCAL)
                .asFallbackFor(Failure.of(Failure.Type.AUTH, "bad key")));

        assertThat(talk.context().checkpoint().summary()).isEqualTo("A digest.");
        assertThat(talk.turns(1).status()).isEqualTo(Status.DEGRADED);
        assertThat(talk.context().problem().message()).isEqualTo("auth: bad key; the fallback's digest stands in");
        talk.turnsUntilRequest();
        assertThat(talk.settle().status()).isEqualTo(Status.OK);
    }

    @Test
    void anOverflowShrinksTheSpanAndKeepsItsHead() {
        talk.fail(Failure.of(Failure.Type.OVERFLOW, "too long"));
        assertThat(talk.request().range().from()).isEqualTo(first.range().from());
        assertThat(talk.request().range().to()).isLessThan(first.range().to());
        assertThat(talk.settle().checkpoint().summarizedThrough())
                .isEqualTo(first.range().to());
    }

    @Test
    void aSummarizerThatAlwaysOverflowsIsGivenUpOnAfterAFewCalls() {
        while (talk.context().compacting() && talk.requests().size() < 50) {
            talk.fail(Failure.of(Failure.Type.OVERFLOW, "too long"));
            talk.pass(100);
        }
        assertThat(talk.requests()).hasSizeLessThan(12);
        assertThat(talk.context().checkpoint().summarizedThrough())
                .isEqualTo(first.range().to());
    }

    @Test
    void anItemTooLargeForARoundIsClippedForTheSummarizerOnly() {
        talk.send("{'policy': {'summarizer': 'small'}}", talk.user(5), talk.assistant(4_000));
        talk.turns(20);
        talk.settle();
        assertThat(talk.requests())
                .anySatisfy(out -> assertThat(out.request().items().toString()).contains("clipped here"));
        assertThat(talk.reader.items(Talk.ID, null, 1_000, false).toString()).doesNotContain("clipped here");
    }

    @Test
    void theHourlyCapDelaysCallsAndTheContextStillFits() {
        talk.send("{'policy': {'max_calls_per_hour': 1}}");
        talk.settle();
        talk.summarize(talk.turnsUntilRequest(), "The one call of this hour.");
        assertThat(talk.turns(60).status()).isEqualTo(Status.DEGRADED);
        assertThat(talk.requests()).hasSize(2);
        assertThat(untilNextAttempt(60_000)).isEqualTo(3_600_000);
    }

    @Test
    void theBacklogCountsWhatIsOutAndWhatIsDegraded() {
        talk.turns(10);
        assertThat(talk.reader.backlog()).isEqualTo(new SessionReader.Backlog(1, 0, 1, OptionalLong.of(talk.now)));
        talk.settle();
        assertThat(talk.reader.backlog()).isEqualTo(new SessionReader.Backlog(0, 0, 0, OptionalLong.empty()));
    }

    private long untilNextAttempt(long step) {
        long start = talk.now;
        int sent = talk.requests().size();
        for (int i = 0; i < 1_000 && talk.requests().size() == sent; i++) {
            talk.pass(step);
        }
        return talk.now - start;
    }
}
