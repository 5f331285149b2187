package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.Context;
import io.compactor.records.Context.Status;
import io.compactor.records.Page;
import io.compactor.session.Output.Window.Cause;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class EverydayJobsTest {
    private final Talk talk = new Talk("'publish_when_idle': '1m'");

    @Test
    void aNullRemovesAMetadataKeyAndMakesRoomForAnother() {
        for (int i = 0; i < 32; i++) {
            talk.send("{'metadata': {'k%d': 'v'}}".formatted(i));
        }

        assertThat(talk.send("{'metadata': {'new': '', 'k0': null, 'absent': null}}")
                        .refusal())
                .isNull();

        assertThat(talk.context().metadata())
                .hasSize(32)
                .doesNotContainKeys("k0", "absent")
                .containsAllEntriesOf(Map.of("new", ""));
    }

    @Test
    void aWindowTellsWhyItIsPublished() {
        talk.send("{'publish': true}", talk.user(5));
        talk.append(talk.assistant(5));
        talk.pass(61_000);
        talk.turnsUntilRequest();
        talk.settle();
        talk.send("{'type': 'rewind', 'to': 2, 'publish': true}");
        talk.send("{'policy': {'auto_compact': false}, 'publish': true}", talk.user(12_000));
        talk.send("{'type': 'delete'}");

        assertThat(talk.all(Output.Window.class))
                .extracting(Output.Window::cause)
                .containsExactly(Cause.REQUEST, Cause.IDLE, Cause.COMPACTION, Cause.REWIND, Cause.STATUS, null);
    }

    @Test
    void aListByStatusPagesThroughExactlyThoseSessions() {
        for (int i = 10; i < 22; i++) {
            var event = Talk.json("{'policy': {'auto_compact': %s}}".formatted(i % 3 != 2));
            for (int turn = 0; turn < (i % 3 == 0 ? 1 : 40); turn++) {
                event.withArray("items").add(talk.user(20)).add(talk.assistant(300));
            }
            for (String id : List.of("s" + i, "s" + i + "/~gateway/x")) {
                talk.machine.apply(new Command.Submit(id, Json.bytes(event), i, null, null), talk.now);
            }
        }

        assertThat(listed(Set.of(Status.OK))).containsExactly("s12", "s15", "s18", "s21");
        assertThat(listed(Set.of(Status.OVER_LIMIT))).containsExactly("s11", "s14", "s17", "s20");
        assertThat(listed(Set.of(Status.OVER_LIMIT, Status.DEGRADED)))
                .containsExactly("s10", "s11", "s13", "s14", "s16", "s17", "s19", "s20");
    }

    @Test
    void anImportThatIsAbandonedLeavesNoKey() {
        talk.send("{'type': 'delete'}");
        talk.send(
                "{'type': 'import', 'system': 'Hi', 'import': {'stage': 's', 'runs': [{'count': 1, 'of': {'event_id': 'e', 'pin': true}}]}}",
                talk.user(5));
        talk.pass(60_000);
        assertThat(keys()).isPositive();
        assertThat(talk.reader.state(Talk.ID)).isEmpty();

        talk.pass(15 * 60_000);

        assertThat(keys()).isZero();
    }

    private int keys() {
        List<byte[]> keys = new ArrayList<>();
        talk.store.scan(new byte[] {0}, new byte[] {-1}, (key, value) -> keys.add(key));
        return keys.size();
    }

    private List<String> listed(Set<Status> statuses) {
        List<String> ids = new ArrayList<>();
        Page<Context> page;
        do {
            page = talk.reader.list("s", ids.isEmpty() ? null : ids.get(ids.size() - 1), 3, statuses);
            page.data().forEach(row -> ids.add(row.sessionId()));
        } while (page.hasMore());
        return ids;
    }
}
