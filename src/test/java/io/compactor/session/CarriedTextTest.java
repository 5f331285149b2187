package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.compactor.session.state.StoredLog;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredReferences;
import io.compactor.summary.References;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the references and the summarizer's input leave out. */
class CarriedTextTest {
    private final Talk talk = new Talk("");

    @Test
    void anInstructionReachesTheSummarizerOnlyOnceItNoLongerStays() {
        talk.append(talk.user(20), talk.message("developer", 0).put("content", "Always call lintAllFiles."));
        assertThat(talk.turnsUntilRequest().seqs()).startsWith(1L, 3L);
        assertThat(talk.settle().items().toString()).containsOnlyOnce("lintAllFiles");

        assertThat(talk.send("{'type': 'unpin', 'seqs': [2]}").refusal()).isNull();
        assertThat(talk.turnsUntilRequest().seqs()).startsWith(2L);
        talk.settle();

        assertThat(talk.turnsUntilRequest().seqs()).doesNotContain(2L);
    }

    @Test
    void aListThatTheFirstReleaseWroteLosesItsSecretsAtTheNextCheckpoint() {
        talk.append(talk.user(20), talk.call("c", "env"), talk.result("c", 0).put("content", "DB_PASS=madeUp7value"));
        talk.turnsUntilRequest();
        talk.settle();
        StoredLog log = talk.reader.read(Talk.ID, read -> read).orElseThrow();
        StoredReferences.Builder old = StoredReferences.newBuilder();
        for (String name : List.of("madeUp7value", "DB_PASS")) {
            old.addRankedBuilder()
                    .setName(name)
                    .setKind(Stored.number(References.Kind.SYMBOL))
                    .setLastSeq(3)
                    .setWeight(200);
        }
        byte[] key = Keys.owned(
                Keys.CHECKPOINT, log.owner(), log.header().generation().getNumber());
        var checkpoint = Stored.CHECKPOINT.read(talk.store.get(key)).toBuilder();
        checkpoint
                .getViewBuilder()
                .getHistoryBuilder()
                .setReferences(ByteString.copyFrom(Stored.REFERENCES.write(old.build())));
        talk.store.put(key, Stored.CHECKPOINT.write(checkpoint.build()));

        talk.turnsUntilRequest();

        assertThat(talk.settle().items().toString()).contains("DB_PASS").doesNotContain("madeUp");
    }
}
