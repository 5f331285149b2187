package io.compactor.proxy.delta;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.session.MemorySessions;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TurnsTest {
    private long now;
    private final Turns turns = new Turns(new MemorySessions(SessionSettings.DEFAULT, () -> 0), 1_000_000, () -> now);

    @Test
    void theConversationThatRestedLongestMakesRoom() {
        String active = start(300_000);
        String resting = start(300_000);
        String recent = start(300_000);
        active = add(active, 10);

        String newest = start(300_000);

        assertThat(turns.find("", resting)).isEmpty();
        assertThat(List.of(active, recent, newest)).allMatch(this::isHeld);
    }

    @Test
    void theLastTurnsOfAConversationShareTheirItems() {
        List<String> cursors = new ArrayList<>(List.of(start(400_000)));
        for (int turn = 0; turn < 10; turn++) {
            cursors.add(add(cursors.get(turn), 100));
        }

        assertThat(cursors).filteredOn(this::isHeld).isEqualTo(cursors.subList(11 - Turns.KEPT_TURNS, 11));
    }

    @Test
    void aConversationThatOutgrowsHalfOfTheRoomGetsNoCursorAndCostsTheOthersNothing() {
        String other = start(400_000);

        assertThat(add(start(400_000), 300_000)).isNull();
        assertThat(isHeld(other)).isTrue();
    }

    @Test
    void anIdleConversationIsForgotten() {
        String cursor = start(10);
        now += Turns.KEPT_IDLE.toNanos();

        assertThat(isHeld(cursor)).isFalse();
    }

    private boolean isHeld(String cursor) {
        return turns.find("", cursor).isPresent();
    }

    private String start(int bytes) {
        return turns.keep("", null, item(bytes), Outline.of(item(bytes)));
    }

    private String add(String cursor, int bytes) {
        Turns.Turn earlier = turns.find("", cursor).orElseThrow();
        RequestParts whole = item(bytes)
                .after(earlier.request(), new Delta(earlier.request().listed().size(), List.of()));
        return turns.keep("", earlier, whole, Outline.of(whole));
    }

    private static RequestParts item(int bytes) {
        return new RequestParts(Format.chat(), Map.of(), List.of(RawJson.of('"' + "x".repeat(bytes) + '"')));
    }
}
