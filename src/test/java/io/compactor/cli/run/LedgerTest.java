package io.compactor.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LedgerTest {
    @Test
    void eachRunPaysForItsOwnRequestsAndSummaries(@TempDir Path directory) throws IOException {
        Ledger.Writer service = new Ledger.Writer(directory);
        try (Ledger other = Ledger.open(directory)) {
            try (Ledger first = Ledger.open(directory)) {
                service.forwarded(first.run(), "a", 10_000, 4_000);
                service.forwarded(other.run(), "b", 1_000, 1_000);
                service.summarized("a", 1_000);
                service.summarized("b", 500);

                assertThat(first.report(false))
                        .isEqualTo("1 request: about 5,000 tokens sent with compaction, including 1,000 for summaries,"
                                + " and 10,000 without: 50% saved.");
                assertThat(other.report(false)).endsWith("and 1,000 without: 50% more.");
            }

            service.summarized("a", 70);
            service.forwarded(other.run(), "a", 0, 0);
            assertThat(other.report(false)).contains("2 requests", "including 570 for summaries");
        }
    }
}
