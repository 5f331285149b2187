package io.compactor.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.cost.Account;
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
                service.accounted("a~1.0", new Account(1, 4_000, 6_000, 3_000, 900, 100, 0.8, 1));
                service.accounted("b", new Account(1, 1_000, 0, 0, 500, 0, 3, 2));

                assertThat(first.report(false))
                        .isEqualTo(
                                "1 request: about 5,000 tokens sent with compaction, including 1,000 for summaries,"
                                        + " and 10,000 without. In cost, net of summaries and of 3,000 tokens of lost cache: 20% saved.");
                assertThat(other.report(false)).endsWith(": 50% more.");
            }

            service.accounted("a", new Account(0, 0, 0, 0, 60, 10, 1, 0));
            service.forwarded(other.run(), "a", 0, 0);
            assertThat(other.report(false)).contains("2 requests", "including 570 for summaries");
        }
    }
}
