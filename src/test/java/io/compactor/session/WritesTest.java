package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.session.store.Keys;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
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
    void theServicesOwnStateIsOnNoWindowAndOnlyInAListThatAsksForIt() {
        Talk talk = new Talk("");
        byte[] event = Json.bytes(Talk.json("{'system': 'x', 'publish': true}"));
        List<Output> outputs = new ArrayList<>();
        for (String id : List.of("a/~gateway/1", "a/~gateway/2", "b", "~gateway/3")) {
            outputs.addAll(talk.machine.apply(new Command.Submit(id, event, 9, null, null), 1));
        }
        outputs.addAll(talk.machine.apply(new Command.Submit("~gateway/3", null, 10, null, null), 1));

        assertThat(outputs).filteredOn(Output.Window.class::isInstance).hasSize(1);
        assertThat(talk.reader.list("", null, 2).data())
                .extracting(Context::sessionId)
                .containsExactly("b", Talk.ID);
        assertThat(talk.reader.list("a/~gateway/", null, 5).data()).hasSize(2);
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
