package io.compactor.logs.compare;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.logs.Logs;
import io.compactor.logs.Recording;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.session.SessionSettings;
import io.compactor.summary.LocalSummarizer;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ComparisonTest {
    private static final String FILLER = "and the build goes on as before ".repeat(30);

    @Test
    void referencesAreFileNamesSymbolsAndIds() {
        String text = "See src/app.test.ts, parse_args and obj.readFile\\nat 3fa9c1d; plain words, 123456, a_b, x.exe";

        assertThat(RecallNames.in(Format.chat().message("tool", text).put("tool_call_id", "call_123456")))
                .containsOnly("app.test.ts", "parse_args", "readFile", "3fa9c1d");
    }

    @Test
    void nameThatSlidesOutOfTheWindowIsMissedAndTheListOfReferencesKeepsIt() {
        Map<String, Score> scores = score(log("found ledger_rules.py", FILLER));

        assertThat(scores.get("no compaction").recall().needed()).isPositive();
        assertThat(share(scores.get("no compaction"))).isEqualTo(1);
        assertThat(share(scores.get("digest"))).isEqualTo(1);
        assertThat(share(scores.get("sliding window"))).isLessThan(0.5);
        assertThat(scores.values())
                .map(score -> score.recall().needed())
                .containsOnly(scores.get("digest").recall().needed());
    }

    @Test
    void nameIsNotNeededIfItIsShownAgainFirstOrWasNeverSeen() {
        Score shownAgain =
                score(log("found ledger_rules.py", FILLER + "ledger_rules.py")).get("digest");

        assertThat(shownAgain.recall().needed())
                .as("only at the call that uses it")
                .isEqualTo(1);
        assertThat(score(log("found nothing", FILLER)).get("digest").recall().needed())
                .isZero();
    }

    @Test
    void onlyAPrefixThatStaysTheSameIsBilledFromTheCache() {
        Map<String, Score> scores = score(log("found nothing", FILLER));
        Score whole = scores.get("no compaction");
        Score sliding = scores.get("sliding window");
        Score digest = scores.get("digest");

        assertThat(whole.calls()).isEqualTo(27);
        assertThat(whole.freshTokens()).isLessThan(digest.freshTokens());
        assertThat(digest.freshTokens()).isLessThan(sliding.freshTokens());
        assertThat(whole.overLimit()).isPositive();
        assertThat(sliding.overLimit() + digest.overLimit() + whole.compactions())
                .isZero();
        assertThat(digest.compactions()).isBetween(1L, sliding.compactions() - 1);
    }

    @Test
    void priceCountsFreshCachedAndOutputTokensApart() {
        assertThat(new Prices(4, 0.5, 10).of(new Usage(3_000_000, 2_000_000, 0, 100_000)))
                .isEqualTo(4 + 1 + 1);
    }

    /** A first result, many others, and then a call that names a file. */
    private static Recording log(String firstResult, String laterResults) {
        List<String> lines = new ArrayList<>(List.of("{'role':'user','content':'Fix the ledger.'}"));
        for (int i = 0; i < 27; i++) {
            lines.add("{'role':'assistant','tool_calls':[{'id':'c%d','function':{'name':'sh','arguments':'%s'}}]}"
                    .formatted(i, i == 26 ? "cat ledger_rules.py" : "make"));
            lines.add("{'role':'tool','tool_call_id':'c%d','content':'%s'}"
                    .formatted(i, i == 0 ? firstResult : laterResults));
        }
        return Logs.read(lines.toArray(String[]::new));
    }

    private static Map<String, Score> score(Recording recording) {
        SessionSettings settings = new SessionSettings(
                Policy.DEFAULT.with(Json.object().put("context_window", 2_500)), Limits.DEFAULT, Map.of());
        return new Comparison(settings, Comparison.builtInPolicies(settings), new LocalSummarizer())
                .score(recording, () -> {});
    }

    private static double share(Score score) {
        return (double) score.recall().kept() / score.recall().needed();
    }
}
