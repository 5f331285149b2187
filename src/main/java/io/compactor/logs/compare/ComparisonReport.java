package io.compactor.logs.compare;

import static io.compactor.logs.play.TextTable.number;

import io.compactor.logs.play.TextTable;
import io.compactor.transcript.Usage;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** The table that {@code compare} prints. The agent's own output is the same in every row, and is not priced. */
public final class ComparisonReport {
    private ComparisonReport() {}

    public static String of(Map<String, Score> scores, Prices agent, Prices summarizer) {
        TextTable table = new TextTable(
                "Policy",
                "Compactions",
                "Over limit",
                "Summarizer tokens",
                "Fresh input",
                "Cached input",
                "Cost",
                "Recall",
                "After a cut");
        scores.forEach((name, score) -> {
            Usage input = new Usage(score.freshTokens() + score.cachedTokens(), score.cachedTokens(), 0, 0);
            table.add(
                    name,
                    number(score.compactions()),
                    number(score.overLimit()),
                    number(score.summarizer().inputTokens() + score.summarizer().outputTokens()),
                    number(score.freshTokens()),
                    number(score.cachedTokens()),
                    String.format(Locale.ROOT, "%,.2f", agent.of(input) + summarizer.of(score.summarizer())),
                    percent(score.recall()),
                    percent(score.recallAfterCut()));
        });
        Score whole = Objects.requireNonNull(scores.get(Comparison.NO_COMPACTION));
        String legend = """

                Model calls: %s. Prices for a million tokens: %s fresh, %s cached; the summarizer's %s, %s and %s output.
                Recall: of the file names, symbols and ids that the agent went on to use in its next %s responses, the
                share that its context held, at every call past the trigger (%s needed) or just after a compaction.
                It says nothing of whether a summary's prose is right. Priced rows bill a digest as a model's summary.
                """;
        return table.render()
                + legend.formatted(
                        number(whole.calls()),
                        agent.input(),
                        agent.cached(),
                        summarizer.input(),
                        summarizer.cached(),
                        summarizer.output(),
                        LookAhead.RESPONSES,
                        number(whole.recall().needed()));
    }

    private static String percent(Score.Recall recall) {
        return recall.needed() == 0
                ? "-"
                : String.format(Locale.ROOT, "%.1f%%", 100.0 * recall.kept() / recall.needed());
    }
}
