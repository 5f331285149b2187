package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** {@code -Dsimulation.seeds=N} runs more seeds, and {@code -Dsimulation.first=S} starts at another. */
class SimulationTest {
    private static final int STEPS = 400;

    @Test
    void everyInvariantHoldsAfterEveryStep() {
        long first = Long.getLong("simulation.first", 0);
        Map<String, Integer> seen = new TreeMap<>();
        for (long seed = first; seed < first + Long.getLong("simulation.seeds", 36); seed++) {
            Simulation simulation = new Simulation(seed);
            try {
                simulation.run(STEPS);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
            simulation.seen.forEach((what, times) -> seen.merge(what, times, Integer::sum));
        }
        assertThat(seen)
                .as("what the seeds brought about")
                .containsKeys(
                        "APPLIED",
                        "FAILED",
                        "GAVE_UP",
                        "STALE",
                        "left out",
                        "draft",
                        "followed",
                        "IDLE/MODEL",
                        "COST/MODEL",
                        "BRANCH",
                        "HISTORY with context",
                        "THRESHOLD/MODEL",
                        "THRESHOLD/NONE",
                        "THRESHOLD/PROVIDER",
                        "EMERGENCY/LOCAL",
                        "EMERGENCY/MODEL",
                        "MANUAL/MODEL",
                        "REWIND/MODEL",
                        "PIN/MODEL",
                        "INSTRUCTIONS/MODEL",
                        "PROVIDER/PROVIDER",
                        "PROVIDER/LOCAL");
    }
}
