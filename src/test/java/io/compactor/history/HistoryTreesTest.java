package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Format;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Plays random trees of histories: tool steps, retries, edits, side questions, and conversations that start alike. */
class HistoryTreesTest {
    private static final int STEPS = 120;

    private final Map<List<JsonNode>, Prepared> answered = new HashMap<>();
    private final List<Line> lines = new ArrayList<>();
    private Rig rig;
    private String name;

    private static final class Line {
        final List<JsonNode> history;
        Prepared last;

        Line(List<JsonNode> history) {
            this.history = new ArrayList<>(history);
        }
    }

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("histories.seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void eachRequestGetsOnlyItsOwnHistoryUnderAStablePrefix(long seed) {
        Random random = new Random(seed);
        rig = new Rig(Format.all().get((int) (seed % 3)));
        name = seed % 2 == 0 ? "named" : null;
        start(List.of(rig.user(), rig.format.message("assistant", rig.text(30)), rig.user()));

        for (int step = 0; step < STEPS; step++) {
            Line line = lines.get(random.nextInt(3) == 0 ? random.nextInt(lines.size()) : 0);
            int roll = random.nextInt(20);
            if (roll == 0) {
                start(withNewRequest(line.history.subList(0, 2)));
            } else if (roll == 1) {
                start(withNewRequest(cutAtAResponse(line.history, random)));
            } else if (roll == 2) {
                send(withNewRequest(cutAtAResponse(line.history, random)));
            } else if (roll == 3) {
                send(line.history);
            } else if (roll == 4) {
                advance(line, List.of(rig.format.message("assistant", rig.text(100)), rig.user()));
            } else {
                advance(line, rig.toolStep(rig.forwarded(line.last), roll == 5 ? 2_500 : 200));
            }
            if (random.nextInt(3) > 0) {
                rig.summarize(line.last.sessionId());
            }
        }

        assertThat(rig.forwarded(lines.get(0).last).toString()).contains("Recap");
    }

    private List<JsonNode> withNewRequest(List<JsonNode> history) {
        return Stream.concat(history.stream(), Stream.of(rig.user())).toList();
    }

    private static List<JsonNode> cutAtAResponse(List<JsonNode> history, Random random) {
        return history.subList(0, 3 + 2 * random.nextInt((history.size() - 1) / 2));
    }

    private void start(List<JsonNode> history) {
        Line line = new Line(history);
        line.last = send(history);
        lines.add(line);
        // Keeps every response at an odd index.
        advance(line, history.size() % 2 == 0 ? List.of(rig.format.message("assistant", rig.text(5))) : List.of());
    }

    private void advance(Line line, List<JsonNode> items) {
        Prepared before = line.last;
        line.history.addAll(items);
        line.last = send(line.history);
        if (line.last.generation() == before.generation()) {
            assertThat(rig.forwarded(line.last))
                    .as("Stable prefix")
                    .startsWith(rig.forwarded(before).toArray(JsonNode[]::new));
        }
    }

    private Prepared send(List<JsonNode> history) {
        Prepared prepared = rig.send(name, history);
        List<JsonNode> forwarded = rig.forwarded(prepared);
        assertThat(Rig.marksIn(forwarded)).as("Only its own").isSubsetOf(Rig.marksIn(history));
        assertThat(Rig.marksIn(forwarded)).containsAll(Rig.marksIn(history.get(history.size() - 1)));
        assertThat(prepared.tokens()).isLessThanOrEqualTo(Rig.LIMIT);
        Prepared earlier = answered.put(List.copyOf(history), prepared);
        if (earlier != null && earlier.generation() == prepared.generation()) {
            assertThat(prepared.body()).as("Stable prefix, on a retry").isEqualTo(earlier.body());
        }
        return prepared;
    }
}
