package io.compactor.transcript;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PairingTest {
    private final Items chat = new Items(Format.chat());
    private final Items responses = new Items(Format.responses());

    /** Takes each step from the stored state alone, as a session does between events. */
    private static List<Pairing.Step> steps(Items items, Item... log) {
        List<Pairing.Step> steps = new ArrayList<>();
        Pairing.State state = Pairing.State.START;
        for (Item item : log) {
            Pairing pairing = new Pairing(items.format(), state);
            steps.add(pairing.next(steps.size() + 1L, item.facts()));
            state = pairing.state();
        }
        return steps;
    }

    @ParameterizedTest
    @MethodSource("io.compactor.transcript.Format#all")
    void aReusedIdPairsWithItsLatestCall(Format format) {
        Items items = new Items(format);
        Item call = items.calls("same").get(0);
        Item result = items.result("same", "ok");

        List<Pairing.Step> steps = steps(items, call, result, call, result);

        assertThat(steps).extracting(Pairing.Step::startsGroup).containsExactly(true, false, true, false);
        assertThat(steps.get(3).answers().get(0).map(Pairing.Open::seq)).contains(3L);
    }

    @Test
    void aUserMessageEndsATurnAndALaterResultAnswersNothing() {
        List<Pairing.Step> steps =
                steps(chat, chat.calls("c").get(0), chat.message("user", "Stop"), chat.result("c", "late"));

        assertThat(steps.get(1).passed()).extracting(open -> open.call().id()).containsExactly("c");
        assertThat(steps.get(2).answers()).containsExactly(Optional.empty());
    }

    @Test
    void consecutiveModelItemsAreOneResponseOnlyInResponses() {
        assertThat(steps(
                        responses,
                        responses.of("{'type':'reasoning','summary':[]}"),
                        responses.of("{'type':'not_yet_invented'}"),
                        responses.calls("a").get(0),
                        responses.calls("b").get(0)))
                .extracting(Pairing.Step::startsGroup)
                .containsExactly(true, false, false, false);
        assertThat(steps(chat, chat.message("assistant", "One"), chat.message("assistant", "Two")))
                .allMatch(Pairing.Step::startsResponse);
    }

    @Test
    void anAsyncCallStaysOpenAcrossTurns() {
        List<Pairing.Step> steps = steps(
                responses,
                responses.of("{'type':'function_call','call_id':'slow','name':'run','arguments':'{}','async':true}"),
                responses.message("user", "Meanwhile"),
                responses.result("slow", "done"));

        assertThat(steps.get(1).passed()).isEmpty();
        assertThat(steps.get(2).answers().get(0).map(Pairing.Open::seq)).contains(1L);
    }
}
