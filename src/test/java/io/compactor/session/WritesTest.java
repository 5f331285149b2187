package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class WritesTest {
    @Test
    void aReceiptHasItsOwnEventsVersionAlsoForADuplicate() {
        Talk talk = new Talk("");
        JsonNode item = talk.user(3);
        long version = talk.send("{'event_id': 'a'}", item).version();
        assertThat(version).isEqualTo(talk.context().version());

        talk.append(talk.assistant(3));

        assertThat(talk.send("{'event_id': 'a'}", item).version()).isEqualTo(version);
    }

    @Test
    void aRetriedDeleteSparesTheNextSessionForAWeek() {
        Talk talk = new Talk("");
        String delete = "{'type': 'delete', 'event_id': 'd'}";
        talk.send(delete);
        talk.append(talk.user(3));

        assertThat(talk.send(delete).outcome()).isEqualTo(Receipt.Outcome.DUPLICATE);
        assertThat(talk.items()).hasSize(1);

        talk.pass(Duration.ofDays(7).toMillis());
        assertThat(talk.store.get(Keys.deletion(Talk.ID, "d"))).isNull();
    }

    @Test
    void itemsOnABranchThatWasLeftCanBeReadAndFound() {
        Talk talk = new Talk("");
        talk.append(talk.user(3), Talk.json("{'role': 'assistant', 'content': 'An okapi.'}"));
        talk.send("{'type': 'rewind', 'to': 1}", talk.assistant(3));

        assertThat(talk.reader
                        .items(Talk.ID, null, 10, false, true)
                        .orElseThrow()
                        .data())
                .extracting(SessionReader.Original::seq)
                .containsExactly(1L, 2L, 3L);
        assertThat(talk.reader
                        .allPassages(Talk.ID, new Passages.Range(1L, 1, false))
                        .orElseThrow()
                        .data()
                        .get(0)
                        .seq())
                .isEqualTo(2);
        assertThat(talk.reader
                        .search(Talk.ID, "okapi", 5, null, true)
                        .orElseThrow()
                        .data())
                .hasSize(1);
        assertThat(talk.reader.search(Talk.ID, "okapi", 5, null).orElseThrow().data())
                .isEmpty();
    }

    @Test
    void aBugInPlanningIsReportedAndTheEventIsKept() {
        Talk talk = new Talk("");
        talk.turns(2);
        byte[] item = Keys.owned(Keys.ITEM, Keys.owner(Talk.ID, 0), 2);
        byte[] stored = talk.store.get(item);
        talk.store.delete(item);

        Receipt receipt = talk.send("{}", talk.user(3), talk.assistant(8_000));

        assertThat(receipt.appended()).containsExactly(5L, 6L);
        assertThat(talk.reader.state(Talk.ID).orElseThrow().problem().code()).isEqualTo("planning_failed");
        assertThat(talk.last(Output.Bug.class).trace()).hasStackTraceContaining("Log.required");

        talk.store.put(item, stored);
        assertThat(talk.append(talk.user(3)).compacting()).isTrue();
    }
}
