package io.compactor.logs;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.logs.play.LocalPlayer;
import io.compactor.session.SessionSettings;
import io.compactor.summary.LocalSummarizer;
import io.compactor.testing.Fuzzed;

/** A file is read and played, or refused with a cause that is no bug of ours. */
class LogsFuzzTest extends Fuzzed {
    LogsFuzzTest() {
        super("logs");
    }

    @Override
    protected void check(byte[] input) {
        try {
            for (Recording recording : LogFile.parse(input).recordings()) {
                assertThat(recording.steps()).isNotEmpty();
                LocalPlayer.play(recording, SessionSettings.DEFAULT, new LocalSummarizer());
            }
        } catch (LogException refused) {
            assertThat(refused.getMessage()).isNotBlank().doesNotContain("internal_error");
        }
    }
}
