package io.compactor.provider.dialect;

import io.compactor.Internal;
import io.compactor.records.Failure;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;

/** Recognizes two ways in which a small model fails with no sign in its API: it loops, or it recites the instruction. */
@Internal
public final class Degenerate {
    public static final Answer LOOP =
            Answer.failed(Failure.Type.TOO_LONG, "the model repeated itself until it was past the summary's cap");
    public static final Answer RECITAL =
            Answer.failed(Failure.Type.BLANK, "the model recited its instruction instead of summarizing");

    /** Texts are compared by their runs of this many characters, which serves scripts without spaces too. */
    private static final int RUN = 32;

    private static final int END = 2_000;

    private Degenerate() {}

    /** Whether an answer is too long already, and most of its end is said twice. Length alone may be untagged reasoning. */
    public static boolean loops(String written, int maxTokens) {
        String text = AnswerText.withoutReasoning(written);
        if (Tokens.of(text) <= maxTokens) {
            return false;
        }
        List<String> runs = runs(text.substring(Math.max(0, text.length() - END)), 1);
        return new HashSet<>(runs).size() < runs.size() / 2;
    }

    /** Whether most of a summary is copied from the instruction. */
    public static boolean recites(String summary, String instruction) {
        List<String> sample = runs(summary, RUN / 2);
        return sample.stream().filter(instruction::contains).count() > sample.size() / 2;
    }

    private static List<String> runs(String text, int step) {
        List<String> runs = new ArrayList<>();
        for (int at = 0; at + RUN <= text.length(); at += step) {
            runs.add(text.substring(at, at + RUN));
        }
        return runs;
    }
}
