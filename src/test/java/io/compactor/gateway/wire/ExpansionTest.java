package io.compactor.gateway.wire;

import static io.compactor.gateway.Talks.json;
import static io.compactor.gateway.Talks.say;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.gateway.wire.CompactionItem.Origin;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Marks;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ExpansionTest {
    private static final String OPENING = "You have been given the following ticket to work on today. ".repeat(4);
    private static final String CLOSING = " Run the tests, and then open a pull request.".repeat(4);
    private static final InputItem RULE = InputItem.of(say("developer", "Be brief."));
    private static final InputItem TASK = user("Fix it.");

    @ParameterizedTest
    @EnumSource(Origin.class)
    void freshToolsLeadTheWindowInPlaceOfTheOldOnes(Origin origin) {
        for (InputItem fresh : List.of(tools("run", "second"), tools("exec", "renamed"))) {
            assertThat(window(origin, List.of(RULE, TASK, tools("run", "first")), fresh))
                    .containsExactly(fresh, RULE, TASK);
        }
    }

    @ParameterizedTest
    @EnumSource(Origin.class)
    void toolsThatWereAddedLaterStayUnlessTheFreshOnesDefineThem(Origin origin) {
        InputItem added = tools("search", "added");
        InputItem fresh = tools("run", "third");

        assertThat(window(origin, List.of(TASK, tools("run", "first"), added, tools("run", "second")), fresh))
                .containsExactly(fresh, TASK, added);
    }

    @ParameterizedTest
    @EnumSource(Origin.class)
    void toolsThatTheClientStillSendsAreThereOnce(Origin origin) {
        InputItem same = tools("run", "first");
        InputItem added = tools("search", "added");

        assertThat(window(origin, List.of(TASK, same), same, added)).containsExactlyInAnyOrder(same, added, TASK);
        assertThat(window(origin, List.of(TASK, same))).containsExactly(TASK, same);
    }

    @ParameterizedTest
    @EnumSource(Origin.class)
    void aFreshConfigurationReplacesWhatItSetsAndFollowsAProvidersItem(Origin origin) {
        InputItem foreign = InputItem.of(json("{'type':'compaction','encrypted_content':'g'}"));
        InputItem terse = InputItem.of(json("{'type':'configuration_update','text':{'verbosity':'low'}}"));
        InputItem low = InputItem.of(json("{'type':'configuration_update','reasoning':{'effort':'low'}}"));
        InputItem high = InputItem.of(json("{'type':'configuration_update','reasoning':{'effort':'high'}}"));

        assertThat(window(origin, List.of(TASK, foreign, terse, low), high))
                .containsExactly(TASK, foreign, high, terse);
    }

    @Test
    void requestsThatStartAndEndAlikeAreTwoRequests() {
        InputItem first = user(ticket("Mend the gate. "));
        for (InputItem last : List.of(user(ticket("Paint the fence. ")), user(OPENING), user(OPENING + CLOSING))) {
            assertThat(window(Origin.TRIGGER, List.of(first, last), last)).containsExactly(first, last);
            assertThat(window(Origin.TRIGGER, List.of(first), last)).containsExactlyInAnyOrder(first, last);
        }
    }

    @Test
    void aRequestThatEitherSideHasClippedIsThereOnceAndInItsPlace() {
        String whole = ticket("Mend the gate. ");
        InputItem byCodex = user(Clip.chars(whole, 900, "…412 tokens truncated…"));

        assertThat(window(Origin.TRIGGER, List.of(TASK, clipped(whole)), user(whole)))
                .containsExactly(TASK, user(whole));
        assertThat(window(Origin.TRIGGER, List.of(TASK, user(whole)), byCodex)).containsExactly(TASK, byCodex);
        assertThat(window(Origin.TRIGGER, List.of(TASK, clipped(whole)), byCodex))
                .containsExactly(TASK, byCodex);
    }

    @Test
    void aRequestOfTheClientStandsForOneKeptRequestAtMost() {
        InputItem first = clipped(ticket("Mend the gate. "));
        InputItem last = user(ticket("Paint the fence. "));

        assertThat(window(Origin.TRIGGER, List.of(first, last), last)).containsExactly(first, last);
    }

    /** What stands before the checkpoint. */
    private static List<InputItem> window(Origin origin, List<InputItem> kept, InputItem... sent) {
        List<InputItem> window =
                Expansion.rebuilt(List.of(sent), new CompactionItem(origin, "s", "", "", kept, List.of()));
        return window.subList(0, window.size() - 1);
    }

    private static String ticket(String work) {
        return OPENING + work.repeat(200) + CLOSING;
    }

    private static InputItem clipped(String text) {
        return user(Clip.chars(text, 100, Marks.clipped(1)));
    }

    private static InputItem user(String text) {
        return InputItem.of(say("user", text));
    }

    private static InputItem tools(String name, String description) {
        return InputItem.of(json(
                "{'type':'additional_tools','role':'developer','tools':[{'type':'function','name':'%s','description':'%s'}]}"
                        .formatted(name, description)));
    }
}
