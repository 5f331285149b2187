package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BenchmarkTest {
    @Test
    void generatedInputHasTheShapeOfRealLogsAndCompressesNoBetter() {
        Workload.Shape shape = Workload.generated().shape();

        assertThat(shape.median()).isBetween(310, 350);
        assertThat(shape.mean()).isBetween(1_400, 1_600);
        assertThat(shape.percentile99()).isBetween(17_000, 21_000);
        assertThat(shape.toolShare()).isBetween(0.57, 0.63);
        assertThat(shape.compressed()).isGreaterThan(0.34);
    }

    @Test
    void contendersGetTheSameEvents() throws IOException {
        Workload workload = Workload.of(Path.of("examples"));

        assertThat(workload.sessions("s", 3, 1).get(2).next(50))
                .isEqualTo(workload.sessions("s", 3, 1).get(2).next(50));
    }

    @Test
    void aDirectoryWithoutLogsIsRefused(@TempDir Path empty) {
        assertThatThrownBy(() -> Workload.of(empty)).hasMessageContaining("holds no log");
    }

    @Test
    void theWaitOnCompactionIsWhatItsTurnsTookBeyondOrdinaryOnes() {
        Waits waits = Waits.of(List.of(List.of(
                new Api.Turn(10, 0, 0, false),
                new Api.Turn(25, 0, 0, true),
                new Api.Turn(14, 0, 1, false),
                new Api.Turn(12, 0, 1, false))));

        assertThat(waits).isEqualTo(new Waits(17, 39, 61, 1));
    }

    @Test
    void theReportNamesAMissAndEndsWithEveryKey() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Report report = new Report(new PrintStream(out, true, UTF_8));

        report.figure(Target.VS_STATELESS, new Samples(List.of(0.9, 0.1, 0.24)));
        report.skipped(Target.CHANGELOG_RATIO.key(), "no logs");
        report.finish();

        List<String> lines = out.toString(UTF_8).lines().toList();
        JsonNode last = Json.tree(lines.get(lines.size() - 1).getBytes(UTF_8));
        assertThat(lines.get(0)).contains("0.1 to 0.9", "MISSED");
        assertThat(last.path("vs_stateless").asDouble()).isEqualTo(0.24);
        assertThat(last.at("/ranges/vs_stateless")).hasToString("[0.1,0.9]");
        assertThat(last.at("/skipped/changelog_ratio").asText()).isEqualTo("no logs");
        assertThat(Target.values()).allMatch(target -> last.has(target.key()));
    }
}
