package io.compactor.resilience;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import io.compactor.resilience.verify.Evidence;
import io.compactor.resilience.verify.Tally;
import io.compactor.resilience.verify.Verifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.stream.LongStream;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Breaks a fleet of real processes under load, in several ways at once, and has {@link Verifier} judge what is left. */
class FaultsIT {
    /** Each part is 200 faults on a fleet of its own. With none, CI applies each kind once. */
    private static final int PARTS = Integer.getInteger("faults.parts", 0);

    private static final long FIRST_SEED = Long.getLong("faults.seed", 1);
    /** A part whose tally is in this folder is counted, and not run again. */
    private static final String KEEP = System.getProperty("faults.keep");

    private static final int AT_ONCE = 4;
    /** Faults that overlap can keep a fleet down, so after this many, every session must take an event. */
    private static final int BETWEEN_BREAKS = 25;

    private static final int FAILOVER_MILLIS = 4_000;
    private static final Path LOGS = Path.of("target/faults");
    private static final Path TALLIES = KEEP == null ? LOGS : Path.of(KEEP);
    private static final Tally TOTAL = new Tally();

    private static String archive;
    private static List<Library> libraries;

    @BeforeAll
    static void prepare(@TempDir Path scratch) throws Exception {
        assumeTrue(PARTS > 0 || "true".equals(System.getenv("CI")), "takes minutes: give -Dfaults.parts=1, or CI=true");
        Utils.delete(LOGS.toFile());
        Files.createDirectories(TALLIES);
        libraries = Library.available(scratch);
        archive = ClassArchive.build(scratch.resolve("archive"), LOGS.resolve("archive"));
    }

    static LongStream seeds() {
        return LongStream.range(FIRST_SEED, FIRST_SEED + Math.max(1, PARTS));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void noFaultLosesOrDoublesAnEventOrMakesAContextInvalid(long seed, @TempDir Path data) throws Exception {
        Path kept = TALLIES.resolve("seed-" + seed + ".json");
        Path logs = Files.createDirectories(LOGS.resolve("seed-" + seed));
        if (!Files.exists(kept)) {
            Api.JSON.writerWithDefaultPrettyPrinter().writeValue(kept.toFile(), run(seed, data, logs));
        }
        Tally part = Api.JSON.readValue(kept.toFile(), Tally.class);
        TOTAL.add(part);

        assertThat(part.findings()).as("findings; the logs are in %s", logs).isEmpty();
        assertThat(List.of("summaries applied", "forks", "calls through proxy", "calls that were compacted"))
                .allMatch(work -> part.counts().getOrDefault(work, 0L) > 0);
    }

    @AfterAll
    static void report() throws Exception {
        if (!TOTAL.counts().isEmpty()) {
            Files.writeString(TALLIES.resolve("report.md"), TOTAL.markdown());
            System.out.println(TOTAL.markdown());
        }
    }

    private static Tally run(long seed, Path data, Path logs) throws Exception {
        Instant start = Instant.now();
        Random random = new Random(seed);
        List<Fault> faults = PARTS > 0 ? Fault.twoHundred(random) : Fault.oneOfEach(random);
        Tally tally = new Tally();
        try (Fleet fleet = new Fleet(data, logs, seed, archive)) {
            fleet.start(FAILOVER_MILLIS);
            try (Load load = new Load(fleet, seed, 500);
                    Forks forks = new Forks(fleet, load, seed);
                    Histories histories = new Histories(fleet, libraries, logs, seed)) {
                Runnable check = () -> {
                    fleet.check();
                    load.check();
                    forks.check();
                    histories.check();
                };
                Patience.waitFor("the first summaries", check).until(fleet.cluster()::hasResults);
                applyAll(faults, new Saboteur(fleet, random, check), load, check);
                tally.add("faults", faults.size());
                faults.stream().sorted().forEach(fault -> tally.add(fault.name(), 1));
                fleet.awaitWhole();

                List<Evidence> sessions = Outcome.of(fleet, load).sessions();
                List<Evidence.Fork> forked = forks.finish();
                List<Evidence.History> whole = histories.finish();
                sessions.forEach(tally::add);
                forked.forEach(tally::add);
                whole.forEach(tally::add);
                if (!tally.findings().isEmpty()) {
                    Api.JSON.writeValue(logs.resolve("evidence.json").toFile(), List.of(sessions, forked, whole));
                }
            }
        }
        tally.add("seconds", Duration.between(start, Instant.now()).toSeconds());
        return tally;
    }

    private static void applyAll(List<Fault> faults, Saboteur saboteur, Load load, Runnable check) throws Exception {
        Semaphore room = new Semaphore(AT_ONCE);
        try (Loops running = new Loops()) {
            for (int n = 0; n < faults.size(); n++) {
                if (n % BETWEEN_BREAKS == 0) {
                    Patience.waitFor("every session to take an event", check).until(load.progress()::getAsBoolean);
                }
                room.acquire();
                running.check();
                Fault fault = faults.get(n);
                running.start(() -> {
                    try {
                        saboteur.apply(fault);
                    } finally {
                        room.release();
                    }
                });
            }
            running.finish(check);
        }
    }
}
