package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.summary.LocalSummarizer;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

@SuppressWarnings("deprecation") // The delegate is the shortest way to a ListCompaction.
class DirectCompactionTest {
    private final Talk talk = new Talk("");
    private final List<JsonNode> items = new ArrayList<>();

    @Test
    void aResultThatFollowsAUserMessageKeepsItsCallInTheTail() {
        toolRounds(20);
        JsonNode call = call("late");
        items.addAll(List.of(call, talk.user(2_000), output("late")));
        assertThat(items.subList(compact().tailStart(), items.size())).startsWith(call);
    }

    @Test
    void aLongLatestRequestStaysWholeWhileTheThresholdAllows() {
        JsonNode request = talk.user(3_000);
        items.add(request);
        toolRounds(12);
        DirectCompaction.Result result = compact();
        assertThat(result.kept()).containsExactly(RawJson.of(request));
        assertThat(result.tokens()).isLessThan(5_000);
    }

    private void toolRounds(int count) {
        for (int i = 0; i < count; i++) {
            items.addAll(List.of(call("c" + i), output("c" + i)));
        }
    }

    private static JsonNode call(String id) {
        return Talk.json("{'type': 'function_call', 'name': 'run', 'arguments': '{}'}")
                .put("call_id", id);
    }

    private static JsonNode output(String id) {
        return Talk.json("{'type': 'function_call_output'}").put("call_id", id).put("output", " word".repeat(300));
    }

    private DirectCompaction.Result compact() {
        DirectCompaction.Terms terms = new DirectCompaction.Terms(Format.responses(), "m", "local", 5_000, 0);
        DirectCompaction compaction = new DirectCompaction(
                "s",
                SessionSettings.DEFAULT,
                terms,
                items.stream().map(RawJson::of).toList(),
                1);
        assertThat(compaction.planWithTail()).isTrue();
        compaction.answer(new LocalSummarizer()
                .summarize(compaction.nextRequest().orElseThrow())
                .join());
        return compaction.result();
    }
}
