package io.compactor.resilience;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.compactor.transcript.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Breaks a fleet of real processes under load, and has {@link Verifier} judge what is left. */
class FaultsIT {
    private static final int ROUNDS = Integer.getInteger("faults.rounds", "true".equals(System.getenv("CI")) ? 1 : 0);
    private static final long SEED = Long.getLong("faults.seed", 1);
    private static final Path LOGS = Path.of("target/faults");

    @Test
    void noFaultLosesOrDoublesAnEventOrASummary(@TempDir Path data) throws Exception {
        assumeTrue(ROUNDS > 0, "takes minutes: run it with -Dfaults.rounds=1, or with CI=true");
        Utils.delete(LOGS.toFile());
        Files.createDirectories(LOGS);
        try (Fleet fleet = new Fleet(data, LOGS, SEED)) {
            fleet.start();
            try (Load load = new Load(fleet, SEED)) {
                Report report = sabotage(fleet, load);
                Outcome outcome = Outcome.of(fleet, load);
                List<Evidence> sessions = outcome.sessions();
                Files.write(LOGS.resolve("evidence.json"), Json.bytes(sessions));
                String text = report.times(load.writes(), outcome.records().answers()) + "\n" + Report.counts(sessions)
                        + "\n";
                Files.writeString(LOGS.resolve("report.md"), text);
                System.out.println(text);

                assertThat(outcome.findings())
                        .as("findings with seed %d; the logs are in %s", SEED, LOGS)
                        .isEmpty();
                assertThat(sessions)
                        .as("a model's summary in every session")
                        .allMatch(session -> session.checkpoints().stream()
                                .anyMatch(checkpoint ->
                                        checkpoint.get("source").asText().equals("model")));
            }
        }
    }

    private static Report sabotage(Fleet fleet, Load load) throws Exception {
        Random random = new Random(SEED);
        Saboteur saboteur = new Saboteur(fleet, load, random);
        saboteur.awaitRecovery();
        Report report = new Report();
        for (Fault fault : Fault.schedule(ROUNDS, random)) {
            Wait recovery = saboteur.apply(fault);
            report.add(fault, recovery);
            System.out.printf(
                    "%s %s: whole again after %.1f s%n",
                    Instant.ofEpochMilli(recovery.start()), fault, recovery.seconds());
        }
        return report;
    }
}
