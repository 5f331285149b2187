package io.compactor.resilience;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Measures how long a fleet takes to recover, from one fault at a time. It wants the machine to itself. */
class RecoveryIT {
    private static final int ROUNDS = Integer.getInteger("recovery.rounds", 0);
    private static final int FAILOVER_MILLIS = Integer.getInteger("recovery.failover", 3_000);
    private static final Path LOGS = Path.of("target/recovery");

    @Test
    void theFleetIsWholeAgainAfterEachFault(@TempDir Path data) throws Exception {
        assumeTrue(ROUNDS > 0, "takes minutes: give -Drecovery.rounds=1");
        Utils.delete(LOGS.toFile());
        String archive = ClassArchive.build(data.resolve("archive"), LOGS.resolve("archive"));
        try (Fleet fleet = new Fleet(data, LOGS, 1, archive)) {
            fleet.start(FAILOVER_MILLIS);
            try (Load load = new Load(fleet, 1, 400)) {
                Report report = sabotage(fleet, load);
                Outcome outcome = Outcome.of(fleet, load);
                String times = report.times(load.writes(), outcome.records().answers());
                Files.writeString(LOGS.resolve("report.md"), times);
                System.out.println(times);

                assertThat(outcome.findings()).isEmpty();
            }
        }
    }

    private static Report sabotage(Fleet fleet, Load load) throws Exception {
        Runnable check = () -> {
            fleet.check();
            load.check();
        };
        Random random = new Random(1);
        Saboteur saboteur = new Saboteur(fleet, random, check);
        Report report = new Report();
        awaitRecovery(fleet, load, check);
        for (int round = 0; round < ROUNDS; round++) {
            for (Fault fault : Fault.oneOfEach(random)) {
                if (fault.isLasting()) {
                    long struck = saboteur.apply(fault);
                    awaitRecovery(fleet, load, check);
                    report.add(fault, new Wait(struck, System.currentTimeMillis()));
                }
            }
        }
        return report;
    }

    /** Until every process is back, every session takes events, and the workers have caught up. */
    private static void awaitRecovery(Fleet fleet, Load load, Runnable check) {
        fleet.awaitWhole();
        BooleanSupplier progress = load.progress();
        Callable<Boolean> answered = Patience.waitFor("the requests' offsets", check)
                .until(fleet.cluster()::requestsAnswered, found -> true);
        Patience.waitFor("every session to take an event", check).until(progress::getAsBoolean);
        Patience.waitFor("the workers to catch up", check).until(answered);
    }
}
