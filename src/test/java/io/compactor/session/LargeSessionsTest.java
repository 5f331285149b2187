package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.session.store.Keys;
import io.compactor.transcript.RawJson;
import org.junit.jupiter.api.Test;

/** With these limits a command may hold 2 MiB of a session. */
class LargeSessionsTest {
    private static final Limits SMALL = new Limits(512 * 1024, 400_000, 100, 64);

    @Test
    void aTailTooLargeForOneCommandIsCompactedInSlices() {
        Talk talk = new Talk("chat", "'auto_compact': false", SMALL);
        JsonNode rule = talk.message("system", 5);
        for (int i = 0; i < 80; i++) {
            assertThat(talk.send("{}", i == 50 ? rule : talk.user(5), talk.assistant(20_000))
                            .refusal())
                    .isNull();
        }
        assertThatThrownBy(talk::context).isInstanceOf(Refusal.class).hasMessageContaining("max_record_bytes");
        assertThat(talk.send("{'type': 'rewind', 'to': 158}").refusal().code()).isEqualTo(Refusal.Code.TOO_LARGE);

        talk.send("{'type': 'compact'}");
        assertThat(talk.reader.state(Talk.ID).orElseThrow().checkpoint().hiddenThrough())
                .isBetween(20L, 50L);
        for (int i = 0; i < 5; i++) {
            talk.pass(1);
        }

        assertThat(talk.context().tokens()).isLessThan(10_000);
        assertThat(talk.items()).contains(rule);
        assertThat(talk.settle().checkpoint().summarizedThrough()).isEqualTo(159);
    }

    @Test
    void pinsAreRefusedByNameBeforeTheyOutgrowACommand() {
        Talk talk = new Talk("chat", "", SMALL);
        Receipt receipt = talk.send("{}");
        int pinned = 0;
        for (; receipt.refusal() == null && pinned < 30; pinned++) {
            receipt = talk.send("{'pin': true}", talk.user(20_000));
        }

        assertThat(pinned).isEqualTo(11);
        assertThat(receipt.refusal()).hasMessageContaining("pins").hasMessageContaining("max_record_bytes");
        assertThat(talk.items()).hasSize(10);
    }

    @Test
    void aNoteAtEveryTurnIsFoldedAndTheLeadingAndPinnedOnesStay() {
        Talk talk = new Talk("");
        JsonNode leading = talk.message("system", 100);
        JsonNode pinned = talk.message("system", 100);
        JsonNode oldest = talk.message("system", 100);
        talk.append(leading, talk.user(5), oldest);
        talk.send("{'pin': true}", pinned);
        for (int i = 0; i < 120; i++) {
            JsonNode newest = talk.message("system", 150);
            talk.append(newest, talk.user(5), talk.assistant(60));
            assertThat(talk.settle().status()).isEqualTo(Context.Status.OK);
            assertThat(talk.items()).contains(leading, pinned, newest);
        }

        assertThat(talk.items()).doesNotContain(oldest);
        assertThat(talk.requests()).anyMatch(sent -> sent.request().items().contains(RawJson.of(oldest)));
    }

    @Test
    void aChangedSystemPromptReadsNoItemAndStoresNoView() {
        Talk talk = new Talk("");
        talk.turnsUntilRequest();
        Context before = talk.settle();
        byte[] owner = Keys.owner(Talk.ID, 0);
        byte[] item = Keys.owned(Keys.ITEM, owner, before.headSeq() - 1);
        byte[] stored = talk.store.get(item);
        talk.store.delete(item);

        assertThat(talk.send("{'system': 'It is 9:00.'}").refusal()).isNull();
        talk.send("{'system': 'It is 9:01.'}");
        talk.store.put(item, stored);

        Context after = talk.context();
        assertThat(after.generation()).isEqualTo(before.generation() + 2);
        assertThat(after.items()).isEqualTo(before.items());
        assertThat(after.checkpoint().summary()).isEqualTo(before.checkpoint().summary());
        assertThat(talk.store.get(Keys.owned(Keys.CHECKPOINT, owner, after.generation())))
                .hasSizeLessThan(40);
    }
}
