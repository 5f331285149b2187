package io.compactor.cli.dev;

import static io.compactor.cli.LogCommand.EXAMPLE;
import static io.compactor.cli.LogCommand.configFor;
import static io.compactor.cli.LogCommand.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.cli.LogCommand;
import io.compactor.testing.StandInModel;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompareCommandTest {
    private static final int COMPACTIONS = 1;
    private static final int SUMMARIZER_TOKENS = 3;
    private static final int FRESH = 4;
    private static final int COST = 6;
    private static final int RECALL = 7;

    @Test
    void ownPolicyStandsBesideTheBuiltInOnesAtTheGivenPrices() {
        LogCommand result =
                run("compare", EXAMPLE, "--policy", "roomy={context_window: 100000}", "--prices", "1000000,0,0");

        assertThat(result.exitCode()).as(result.err()).isZero();
        assertThat(result.row("no compaction")[RECALL]).isEqualTo("100.0%");
        assertThat(result.row("roomy")[COMPACTIONS]).isEqualTo("0");
        assertThat(result.row("digest")[COMPACTIONS]).isNotEqualTo("0");
        assertThat(result.row("sliding window")[COST]).isEqualTo(result.row("sliding window")[FRESH] + ".00");
    }

    @Test
    void configuredModelIsCalledAndBilled(@TempDir Path directory) throws IOException {
        try (StandInModel model = new StandInModel()) {
            LogCommand result = run("compare", EXAMPLE, "--config", configFor(model, directory));

            assertThat(model.calls()).hasSize(Integer.parseInt(result.row("summary")[COMPACTIONS]));
            assertThat(result.row("summary")[SUMMARIZER_TOKENS]).isNotEqualTo("0");
            assertThat(result.row("digest")[SUMMARIZER_TOKENS]).isEqualTo("0");
            assertThat(result.row("priced, by cost")[SUMMARIZER_TOKENS]).isNotEqualTo("0");
        }
    }

    @Test
    void unreadableFileFailsTheCommandAndTheOthersAreScored() {
        LogCommand result = run("compare", "absent.jsonl", EXAMPLE);

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err()).contains("absent.jsonl: there is no such file");
        assertThat(result.out()).isEqualTo(run("compare", EXAMPLE).out());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --policy | early                    | takes NAME=FIELDS
            --policy | early={triger_percent: 5} | `triger_percent` is not a field
            --policy | early={summarizer: big}  | `big` is not configured
            --policy | early={a                 | not YAML or JSON
            --policy | early=                   | must be an object
            --policy | drop={}                  | another row has that name
            --cache-lifetime | soon             | takes a duration
            --prices | 3,-1,15                  | takes three numbers
            """)
    void wrongFlagIsNamed(String flag, String value, String message) {
        LogCommand result = run("compare", EXAMPLE, flag, value);

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.err()).contains(flag, message).hasLineCount(1);
    }
}
