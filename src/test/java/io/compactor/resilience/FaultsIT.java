package io.compactor.resilience;

import static io.compactor.resilience.Patience.waitFor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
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

    private final Api api = new Api();

    @Test
    void noFaultLosesOrDoublesAnEventOrASummary(@TempDir Path data) throws Exception {
        assumeTrue(ROUNDS > 0, "takes minutes: run it with -Dfaults.rounds=1, or with CI=true");
        Utils.delete(LOGS.toFile());
        Files.createDirectories(LOGS);
        try (Fleet fleet = new Fleet(data, LOGS, SEED)) {
            fleet.start();
            try (Load load = new Load(fleet, SEED)) {
                Report report = sabotage(fleet, load);
                List<Evidence.Sent> sent = load.finish();
                Instant deadline = Instant.now().plus(Patience.LIMIT);
                sent.forEach(session -> awaitSettled(fleet, session, deadline));
                waitFor("every commit to be readable", fleet::check).until(fleet::hasNoOpenOutput);

                Records records = new Records(fleet.client());
                List<Evidence> sessions = new ArrayList<>();
                for (Evidence.Sent session : sent) {
                    sessions.add(waitFor("the final state", fleet::check)
                            .until(() -> gather(fleet, records, session), evidence -> true));
                }
                Files.write(LOGS.resolve("evidence.json"), Json.bytes(sessions));
                String text = report.times(load.writes(), records.answers()) + "\n" + Report.counts(sessions) + "\n";
                Files.writeString(LOGS.resolve("report.md"), text);
                System.out.println(text);

                assertThat(sessions.stream()
                                .map(Verifier::findings)
                                .flatMap(List::stream)
                                .limit(50))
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

    /** One that never settles is left for the verifier, which can say what it lacks. */
    private void awaitSettled(Fleet fleet, Evidence.Sent sent, Instant deadline) {
        waitFor(path(sent) + " to settle", fleet::check)
                .atMost(Patience.LIMIT.multipliedBy(2))
                .until(() -> {
                    JsonNode state = api.get(fleet.processors().get(0).port(), path(sent));
                    return Instant.now().isAfter(deadline)
                            || (state.get("last_seq").asInt() >= sent.acknowledged()
                                    && !state.get("compacting").asBoolean());
                });
    }

    private Evidence gather(Fleet fleet, Records records, Evidence.Sent sent) throws IOException, InterruptedException {
        int port = fleet.processors().get(0).port();
        return records.about(
                sent,
                api.get(port, path(sent) + "/context"),
                api.all(port, path(sent) + "/items", "seq"),
                api.all(port, path(sent) + "/checkpoints", "generation"));
    }

    private static String path(Evidence.Sent sent) {
        return "/v1/sessions/" + sent.conversation().id();
    }
}
