package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionRequest;
import io.compactor.records.Context;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.transcript.RawJson;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When the context changes, and what a summarizer reads. */
class SpendingTest {
    private static final long MINUTE = 60_000;
    private static final String IDLE = "'compact_when_idle': '5m'";

    @Test
    void severalRoundsChangeTheContextOnce() {
        Talk talk = new Talk("'summarizer': 'small'");
        talk.turnsUntilRequest();
        List<RawJson> before = talk.context().items();

        while (talk.context().compacting()) {
            assertThat(talk.context().items()).isEqualTo(before);
            talk.summarize(talk.request(), "Round " + talk.requests().size());
        }

        int rounds = talk.requests().size();
        assertThat(rounds).isGreaterThan(2);
        assertThat(talk.request().previousSummary()).isEqualTo("Round " + (rounds - 1));
        assertThat(talk.context().generation()).isEqualTo(1);
        assertThat(talk.context().checkpoint().summary()).isEqualTo("Round " + rounds);
    }

    @Test
    void anEmergencyShowsWhatTheRoundsHaveWrittenSoFar() {
        Talk talk = new Talk("'summarizer': 'small'");
        CompactionRequest first = talk.turnsUntilRequest();
        talk.summarize(first, "First part.");
        CompactionRequest second = talk.request();

        Context cut = talk.turns(8);

        assertThat(cut.checkpoint().summarizedThrough()).isEqualTo(first.range().to());
        assertThat(talk.text()).contains("First part.", "<digest>");
        assertThat(talk.summarize(second, "Second part.")).isEqualTo(Output.Verdict.APPLIED);
        assertThat(talk.settle().generation()).isEqualTo(2);
    }

    @Test
    void aRuleThatOnlyAnEarlyRoundQuotedIsCarried() {
        Talk talk = new Talk("'summarizer': 'small'");
        String rule = "Älä koskaan poista lokitiedostoja.";
        talk.append(talk.user(5), talk.assistant(5), talk.user(0).put("content", rule), talk.assistant(5));
        talk.summarize(talk.turnsUntilRequest(), "> " + rule);

        assertThat(talk.settle().checkpoint().summary()).doesNotContain(rule);
        assertThat(talk.text()).contains("[seq 3] " + rule);
    }

    @Test
    void aRewindDiscardsRoundsThatTellOfTheBranchItLeft() {
        Talk talk = new Talk("'summarizer': 'small'");
        talk.summarize(talk.turnsUntilRequest(), "Of the old branch.");
        talk.send("{'type': 'rewind', 'to': 2}");

        CompactionRequest next = talk.turnsUntilRequest();

        assertThat(next.range().from()).isEqualTo(1);
        assertThat(next.previousSummary()).isNull();
    }

    @Test
    void aModelReadsLongToolOutputClippedUnlessThePolicySparesIt() {
        assertThat(outputAsRead(""))
                .contains("[2] word", "the whole item is seq 3]", "The end.")
                .hasSizeLessThan(1_300);
        for (String policy :
                List.of("'summary_clip_tokens': 0", "'keep_tool_outputs': ['run']", "'summarizer': 'local'")) {
            assertThat(outputAsRead(policy))
                    .as(policy)
                    .doesNotContain("clipped")
                    .hasSizeGreaterThan(4_500);
        }
    }

    private static String outputAsRead(String policy) {
        Talk talk = new Talk(policy);
        ObjectNode request = talk.user(5);
        ObjectNode output = talk.result("o", 900);
        talk.append(
                request,
                talk.call("o", "run"),
                output.put("content", output.get("content").asText() + " The end."));
        return talk.turnsUntilRequest().items().get(2).toString();
    }

    @Test
    void aPauseCompactsAContextThatIsAboveTheTargetOnce() {
        Talk talk = new Talk(IDLE);
        talk.turns(18);
        talk.pass(4 * MINUTE);
        talk.turns(1);
        talk.pass(4 * MINUTE);
        assertThat(talk.requests()).isEmpty();

        talk.pass(MINUTE);
        Context compacted = talk.settle();
        talk.pass(60 * MINUTE);

        assertThat(compacted.checkpoint().reason()).isEqualTo(Reason.IDLE);
        assertThat(compacted.tokens()).isLessThan(3_500);
        assertThat(talk.requests()).hasSize(1);
        assertThat(talk.all(Output.Window.class)).hasSize(1);
    }

    @Test
    void aPauseLeavesASmallContextAloneAndOneWithoutAutoCompact() {
        Talk small = new Talk(IDLE);
        small.turns(9);
        Talk manual = new Talk(IDLE + ", 'auto_compact': false");
        manual.turns(18);
        for (Talk talk : List.of(small, manual)) {
            talk.pass(60 * MINUTE);
            assertThat(talk.requests()).isEmpty();
        }
    }

    @Test
    void aSummaryThatMissesItsPauseWaitsForTheNextCompaction() {
        Talk talk = missedPause();
        assertThat(talk.context().generation()).isZero();
        assertThat(talk.context().compacting()).isFalse();
        long through = talk.request().range().to();

        CompactionRequest next = talk.turnsUntilRequest();

        assertThat(next.previousSummary()).isEqualTo("Written in the pause.");
        assertThat(next.range().from()).isEqualTo(through + 1);
        assertThat(talk.settle().generation()).isEqualTo(1);
    }

    @Test
    void aWaitingSummaryThatReachesTheCutNeedsNoCallUnlessThereAreNewInstructions() {
        Talk talk = missedPause();
        talk.send("{'type': 'compact'}");
        assertThat(talk.requests()).hasSize(1);
        assertThat(talk.context().checkpoint().summary()).isEqualTo("Written in the pause.");
        assertThat(talk.context().checkpoint().source()).isEqualTo(Source.MODEL);

        Talk focused = missedPause();
        focused.send("{'type': 'compact', 'instructions': 'Mind the tests.'}");
        assertThat(focused.request().instructions()).isEqualTo("Mind the tests.");
        assertThat(focused.request().range().from()).isEqualTo(1);
    }

    private static Talk missedPause() {
        Talk talk = new Talk(IDLE);
        talk.turns(18);
        talk.pass(5 * MINUTE);
        talk.append(talk.user(1));
        talk.summarize(talk.request(), "Written in the pause.");
        return talk;
    }

    @Test
    void theTriggerByCostComesSoonerTheMoreRereadingCostsBesideASummary() {
        int usual = turnsUntilCompaction("", Reason.THRESHOLD);
        String byCost = "'compact_by_cost': true, ";

        assertThat(turnsUntilCompaction(byCost + "'prices': [3, 0, 15]", Reason.THRESHOLD))
                .isEqualTo(usual);
        int paid = turnsUntilCompaction(byCost + "'prices': [3, 0.3, 15]", Reason.COST);
        int cheap = turnsUntilCompaction(byCost + "'summarizer_prices': [0.1, 0.01, 0.4]", Reason.COST);
        assertThat(List.of(cheap, paid, usual)).isSorted().doesNotHaveDuplicates();
    }

    private static int turnsUntilCompaction(String policy, Reason expected) {
        Talk talk = new Talk(policy);
        int turns = 0;
        for (; talk.requests().isEmpty(); turns++) {
            talk.append(talk.user(5), talk.assistant(30));
        }
        assertThat(talk.settle().checkpoint().reason()).isEqualTo(expected);
        return turns;
    }
}
