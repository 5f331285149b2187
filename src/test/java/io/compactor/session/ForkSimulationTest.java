package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.Context;
import io.compactor.testing.Copies;
import io.compactor.transcript.Format;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Forks the simulation's sessions, with their rewinds, pins, clips and providers' items. It takes the same properties. */
class ForkSimulationTest {
    private static final String PARENT = Simulation.ID;

    @Test
    void aForkAtAnyMomentShowsWhatItsParentShows() {
        long first = Long.getLong("simulation.first", 0);
        for (long seed = first; seed < first + Long.getLong("simulation.seeds", 3); seed++) {
            Simulation simulation = new Simulation(seed);
            Random random = new Random(seed);
            for (int step = 1; step <= 180; step++) {
                simulation.step();
                try {
                    if (step % 60 == 0) {
                        simulation
                                .reader
                                .context(PARENT, null)
                                .ifPresent(parent -> forkEveryWay(simulation.reader, parent, random));
                    }
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError("seed " + seed + ", step " + step + ": " + e.getMessage(), e);
                }
            }
        }
    }

    private static void forkEveryWay(SessionReader reader, Context parent, Random random) {
        Copies copies = new Copies(Simulation.SETTINGS);
        copies.elsewhere.put(PARENT, reader);
        List<SessionReader.Original> originals = Copies.originals(reader, PARENT, true);

        copies.fork(PARENT, "{'to': 'same'}");
        Context same = copies.context("same");
        assertThat(same)
                .usingRecursiveComparison()
                .comparingOnlyFields("items", "seqs", "system", "model", "policy", "headSeq", "lastSeq")
                .isEqualTo(parent);
        assertThat(same.tokens()).isBetween(parent.tokens() * 9 / 10 - 50, parent.tokens() * 11 / 10 + 50);
        assertThat(copies.originals("same")).isEqualTo(originals);

        int at = random.nextInt(originals.size() + 1);
        copies.fork(PARENT, "{'to': 'early', 'at': %d}".formatted(at));
        assertThat(copies.context("early").headSeq()).isEqualTo(at);
        assertThat(copies.originals("early")).isEqualTo(originals.subList(0, at));

        List<Format> others = Format.all().stream()
                .filter(format -> !format.equals(parent.format()))
                .toList();
        copies.fork(PARENT, "{'to': 'moved', 'format': '%s'}".formatted(others.get(0)));
        copies.fork(PARENT, "{'to': 'moved early', 'format': '%s', 'at': %d}".formatted(others.get(1), at));
        assertThat(copies.context("moved").items().toString()).doesNotContain("sealed<");
        assertThat(summaryOf(copies.memory.read("moved", state -> state), "moved"))
                .isEqualTo(summaryOf(reader, PARENT));

        for (String id : List.of("same", "early", "moved", "moved early")) {
            assertThat(copies.memory.takeRequest(id)).isEmpty();
            assertFits(copies.context(id), parent);
            copies.send(id, "{}", copies.context(id).format().message("user", "Go on."));
            copies.summarize(id);
            assertFits(copies.context(id), parent);
        }
    }

    private static String summaryOf(SessionReader reader, String id) {
        return reader.read(id, log -> log.checkpoint().history().summary()).orElseThrow();
    }

    private static void assertFits(Context fork, Context parent) {
        if (parent.policy().path("auto_compact").asBoolean() && fork.tokens() > fork.limit()) {
            assertThat(fork.problem().code()).as(fork.sessionId()).isEqualTo("context_required_too_large");
        }
    }
}
