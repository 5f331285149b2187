package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Reason;
import io.compactor.transcript.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PreparedGoalsTest {
    private final Talk talk = new Talk("");

    @ParameterizedTest
    @ValueSource(longs = {0, 1, 5})
    void preparingChangesNoContext(long seed) {
        Simulation plain = new Simulation(seed);
        Simulation preparing = new Simulation(seed);
        preparing.prepares = true;

        plain.run(200);
        preparing.run(200);

        assertThat(preparing.seen).containsKey("prepared");
        assertThat(preparing.trace).isEqualTo(plain.trace);
    }

    @Test
    void aSummaryTakesWhatWasPrepared() {
        prepareFromATwin();

        talk.turns(1);
        talk.settle();

        assertThat(talk.text()).contains("twin_name").doesNotContain("real_name");
    }

    @Test
    void anEmergencyGoesOnFromWhatWasPrepared() {
        prepareFromATwin();

        talk.turns(12);

        assertThat(talk.context().generation()).isEqualTo(1);
        assertThat(talk.text()).contains("Symbols: twin_name");
    }

    @Test
    void whatWasPreparedUnderAnotherPolicyIsNotUsed() {
        prepareFromATwin();

        talk.send("{'policy': {'reference_tokens': 300}}");
        talk.settle();

        assertThat(talk.text()).contains("real_name").doesNotContain("twin_name");
    }

    @Test
    void aValueThatALaterItemShowsToBeASecretIsLeftOut() {
        mentionAndFill(talk, "hunter2_x9z");
        talk.reader.prepareGoal(Talk.ID, talk.prepared);

        talk.append(talk.user(3), said("DB_PASSWORD=hunter2_x9z"));

        assertThat(talk.settle().items().toString()).containsOnlyOnce("hunter2_x9z");
    }

    @Test
    void anEmergencyLeavesOutASecretThatWasShownBeforeTheGoalAndRepeatedAfterIt() {
        mentionAndFill(talk, "DB_PASSWORD=hunter2_x9z");
        talk.reader.prepareGoal(Talk.ID, talk.prepared);

        talk.append(
                talk.call("c", "run"),
                talk.result("c", 0).put("content", "Took\nhunter2_x9z\nand other_name"),
                talk.user(3),
                talk.assistant(3_000));

        assertThat(talk.context().checkpoint().reason()).isEqualTo(Reason.EMERGENCY);
        assertThat(talk.text()).contains("other_name").doesNotContain("hunter2_x9z");
    }

    private static ObjectNode said(String text) {
        return Json.object().put("role", "assistant").put("content", text);
    }

    /** The two sessions differ in one name, which shows whose work a checkpoint holds. */
    private void prepareFromATwin() {
        Talk twin = new Talk("");
        mentionAndFill(talk, "real_name");
        mentionAndFill(twin, "twin_name");
        assertThat(twin.reader.prepareGoal(Talk.ID, talk.prepared)).isTrue();
    }

    private static void mentionAndFill(Talk session, String name) {
        session.append(session.user(3), said("See " + name));
        session.turnsUntilRequest();
    }
}
