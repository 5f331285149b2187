package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Source;
import io.compactor.records.cost.Account;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Usage;
import java.util.List;
import org.junit.jupiter.api.Test;

class AccountTest {
    private static final Usage BILLED = new Usage(5_000, 0, 0, 400);

    /** What a provider with a prompt cache would bill for the contexts that it is sent. It shares no code with the account. */
    private static final class Bill {
        private List<RawJson> last = List.of();
        long tokens;
        double cost;

        void call(Talk talk) {
            List<RawJson> items = talk.context().items();
            boolean cached = true;
            for (int i = 0; i < items.size(); i++) {
                cached &= i < last.size() && last.get(i).equals(items.get(i));
                int size = talk.context().format().read(items.get(i)).facts().tokens();
                tokens += size;
                cost += size * (cached ? 0.3 : 3) / 1e6;
            }
            last = items;
        }
    }

    private static Account account(Talk talk) {
        return talk.reader.read(Talk.ID, log -> log.header().totals()).orElseThrow();
    }

    private static Bill play(Talk talk, int turns) {
        Bill bill = new Bill();
        for (int i = 0; i < turns; i++) {
            talk.append(talk.user(20));
            while (talk.context().compacting()) {
                talk.answer(billed(talk.request()));
            }
            bill.call(talk);
            talk.append(talk.assistant(300));
        }
        return bill;
    }

    private static CompactionResult billed(CompactionRequest request) {
        return CompactionResult.summary(request, "Work went on.", Source.MODEL).withCost("m", BILLED);
    }

    @Test
    void itAgreesWithTheBillsOfASessionThatIsCompactedAndOneThatIsNot() {
        Talk talk = new Talk("'summarizer_prices': [1, 0.1, 5]");
        Bill with = play(talk, 70);
        Talk whole = new Talk("'auto_compact': false");
        Bill without = play(whole, 70);
        Account account = account(talk);
        int summaries = talk.all(Output.Judged.class).size();

        assertThat(account.calls()).isEqualTo(70);
        assertThat(account.sentTokens()).isCloseTo(with.tokens, withinPercentage(2));
        assertThat(account.sparedTokens()).isCloseTo(without.tokens - with.tokens, withinPercentage(2));
        assertThat(account.summaryInputTokens()).isEqualTo(summaries * 5_000L).isPositive();
        assertThat(account.cost()).isCloseTo(with.cost + summaries * 0.007, withinPercentage(2));
        assertThat(account.costWithout()).isCloseTo(without.cost, withinPercentage(2));
        assertThat(account(whole).saved()).isZero();
        assertThat(talk.all(Output.Accounted.class).stream()
                        .map(Output.Accounted::added)
                        .reduce(Account.NONE, Account::plus))
                .isEqualTo(account);
    }

    @Test
    void aCompactionIsALossUntilItHasPaidForItself() {
        Talk talk = new Talk("");
        talk.answer(billed(talk.turnsUntilRequest()));
        long context = talk.context().tokens();

        talk.turns(1);

        assertThat(account(talk).sparedTokens()).isPositive();
        assertThat(account(talk).lostCacheTokens()).isCloseTo(context, within(400L));
        assertThat(account(talk).saved()).isNegative();
    }

    @Test
    void noCacheIsLostInAPause() {
        Talk talk = new Talk("'compact_when_idle': '5m'");
        talk.turns(18);
        talk.pass(300_000);
        talk.settle();

        talk.turns(3);

        assertThat(account(talk).sparedTokens()).isPositive();
        assertThat(account(talk).lostCacheTokens()).isZero();
    }

    @Test
    void aResponseToTheContextBeforeACheckpointWasSparedNothing() {
        Talk talk = new Talk("");
        talk.answer(billed(talk.turnsUntilRequest()));

        talk.send("{'generation': 0}", talk.assistant(10));
        assertThat(account(talk).sparedTokens() + account(talk).lostCacheTokens())
                .isZero();
        talk.send("{'generation': 1}", talk.user(10), talk.assistant(10));
        assertThat(account(talk).lostCacheTokens()).isPositive();
    }

    @Test
    void aRewindToBeforeEveryCutSparesNothingMore() {
        Talk talk = new Talk("");
        play(talk, 30);
        long spared = account(talk).sparedTokens();

        talk.send("{'type': 'rewind', 'to': 4}");
        talk.turns(3);

        assertThat(account(talk).sparedTokens()).isEqualTo(spared).isPositive();
    }

    @Test
    void failedAndStaleResultsArePaidForAndARepeatedOneOnce() {
        Talk talk = new Talk("");
        CompactionRequest first = talk.turnsUntilRequest();
        talk.answer(CompactionResult.failed(first, Failure.of(Failure.Type.TRUNCATED, "cut off"))
                .withCost("m", BILLED));
        talk.pass(1_000);
        CompactionResult late = billed(talk.request());
        talk.send("{'type': 'rewind', 'to': 2}");

        assertThat(talk.answer(late)).isEqualTo(Output.Verdict.STALE);
        talk.answer(late);

        assertThat(account(talk).summaryOutputTokens()).isEqualTo(800);
    }

    @Test
    void aModelThatReportsNoUsageIsEstimatedAndADigestIsFree() {
        Talk talk = new Talk("");
        talk.summarize(talk.turnsUntilRequest(), "word ".repeat(100));
        Talk local = new Talk("'summarizer': 'local'");
        local.answer(CompactionResult.summary(local.turnsUntilRequest(), "A digest.", Source.LOCAL));

        assertThat(account(talk).summaryInputTokens()).isBetween(6_000L, 8_000L);
        assertThat(account(talk).summaryOutputTokens()).isCloseTo(100, within(10L));
        assertThat(account(local).summaryInputTokens()).isZero();
    }
}
