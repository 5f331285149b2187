package io.compactor.session.plan;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Policy;
import io.compactor.records.Source;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PlannerTest {
    private final List<JsonNode> items = new ArrayList<>();

    @Test
    void atTheTriggerItAsksForASummaryUpToTheEndOfAGroup() {
        toolLoop(25, 300);
        ListLog log = log("");

        Plan.Summarize plan = (Plan.Summarize) planner(log).atTrigger();

        assertThat(log.entry(plan.through()).role()).isEqualTo(Role.RESULT);
        assertThat(plan.through()).isBetween(40L, 49L);
        assertThat(log.header().generation().getNumber()).isZero();
    }

    @Test
    void itClearsOutputsWhereThatAloneReachesTheTarget() {
        toolLoop(25, 300);

        Plan.Clear plan =
                (Plan.Clear) planner(log("'clear_tool_outputs': true")).atTrigger();

        assertThat(plan.layout().history().hidden()).isZero();
        assertThat(plan.layout().size().tokens()).isLessThan(3_500);
    }

    @Test
    void inAnEmergencyItHidesBehindADigestAndClipsOnlyWhatCannotBeHidden() {
        toolLoop(10, 300);
        toolLoop(1, 20_000);

        Plan.Hide plan = (Plan.Hide) planner(log("")).inEmergency();

        assertThat(plan.cause().source()).isEqualTo(Source.LOCAL);
        assertThat(plan.layout().history().hidden()).isEqualTo(22);
        assertThat(plan.layout().newVariants()).containsOnlyKeys(24L);
    }

    @Test
    void instructionsThatFillTheWindowCannotFit() {
        items.add(Format.chat().message("system", "rule ".repeat(12_000)));
        toolLoop(3, 10);

        assertThat(planner(log("")).inEmergency()).isEqualTo(new Plan.CannotFit());
    }

    @Test
    void aShortConversationHasNothingToFold() {
        toolLoop(1, 10);

        assertThat(planner(log("")).onRequest(null)).isInstanceOf(Plan.Nothing.class);
    }

    private void toolLoop(int calls, int words) {
        items.add(Format.chat().message("user", "Go on."));
        for (int i = 0; i < calls; i++) {
            String id = "c" + items.size();
            items.add(json("'role': 'assistant', 'tool_calls': [{'id': '" + id + "', 'function': {'name': 'run'}}]"));
            items.add(Format.chat().message("tool", "word ".repeat(words)).put("tool_call_id", id));
        }
    }

    private ListLog log(String policy) {
        Policy small = Policy.DEFAULT.with(json("'context_window': 10000, 'reserved_output_tokens': 0"));
        return new ListLog(
                "s",
                Format.chat(),
                small.with(json(policy)),
                "m",
                items.stream().map(Format.chat()::read).toList(),
                items);
    }

    private static Planner planner(ListLog log) {
        return new Planner(new LoadedView(log));
    }

    private static JsonNode json(String fields) {
        return RawJson.of("{" + fields.replace('\'', '"') + "}").tree();
    }
}
