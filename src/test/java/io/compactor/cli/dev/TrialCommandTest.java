package io.compactor.cli.dev;

import static io.compactor.cli.LogCommand.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.cli.LogCommand;
import io.compactor.provider.WithStandIn;
import io.compactor.testing.StandInReply;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrialCommandTest extends WithStandIn {
    private LogCommand trial(int compactions) {
        return run(
                "trial", "--base-url", model.url(), "--model=m", "--context-window=4000", "--compactions", compactions);
    }

    @Test
    void countsWhatTheLastSummaryHolds() {
        model.script(call -> StandInReply.text("They meet in LISBON on Thursday, and leave migrations alone."));

        LogCommand result = trial(10);

        assertThat(result.exitCode()).isZero();
        assertThat(model.calls()).hasSize(10);
        assertThat(result.out())
                .containsPattern("summary's own text +2/10 +1/10 +0/10")
                .containsPattern("search, in five hits +10/10 +10/10 +10/10")
                .contains("used in 10 of 10 compactions", "Calls: 10.");
    }

    @Test
    void goesOnWithADigestWhenTheAnswersAreUseless() {
        model.script(call -> StandInReply.text(" "));

        LogCommand result = trial(2);

        assertThat(result.out()).contains("used in 0 of 2 compactions", "Calls: 6.");
        assertThat(result.err()).contains("compaction 2 of 2: a digest");
    }

    @Test
    void endsAtAWrongKey() {
        model.script(call -> StandInReply.error(401, "invalid_api_key", "Wrong key"));

        LogCommand result = trial(2);

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err()).startsWith("compactor: the summarizer `default` failed (auth)");
    }

    @ParameterizedTest
    @CsvSource({
        "--compactions=11, --compactions must be",
        "--context-window=9, --context-window must be",
        "--model=m, base_url"
    })
    void aWrongFlagIsNamed(String flag, String message) {
        LogCommand result = run("trial", flag);

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.err()).contains(message);
    }
}
