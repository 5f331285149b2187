package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.dialect.Overflow;
import io.compactor.records.Context;
import io.compactor.records.Event;
import io.compactor.records.Limits;
import io.compactor.session.SessionClient;
import io.compactor.transcript.Format;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PreparerTest {
    private Rig rig = new Rig(Format.chat());
    private final List<JsonNode> history = new ArrayList<>(List.of(rig.user()));

    @Test
    void aShortRequestKeepsItsVeryBytes() {
        HistoryRequest request = rig.read(rig.body(history));

        assertThat(rig.instances
                        .get(0)
                        .prepare(rig.sessions, request, Rig.terms(null))
                        .join()
                        .body())
                .isSameAs(request.body());
    }

    @Test
    void itemsMatchByWhatTheySay() {
        List<String> plain = List.of(
                "{'role':'user','content':'Hi'}",
                "{'role':'assistant','content':null,'tool_calls':[{'id':'a','function':{'name':'f','arguments':'{\\'x\\':1,\\'y\\':2}'}}]}");
        List<String> respelled = List.of(
                "{'content':[{'type':'text','text':'Hi','cache_control':{'type':'ephemeral'}}],'role':'user'}",
                "{'role':'assistant','tool_calls':[{'id':'a','function':{'arguments':'{ \\'y\\': 2.0, \\'x\\': 1 }','name':'f'}}]}");

        assertThat(hashes(respelled)).isEqualTo(hashes(plain));
        assertThat(hashes(List.of(plain.get(0), plain.get(1).replace("2", "3"))))
                .isNotEqualTo(hashes(plain));
    }

    private byte[] hashes(List<String> items) {
        return rig.read(rig.body(items.stream().map(Rig::json).toList()))
                .query(false)
                .items()
                .bytes();
    }

    @Test
    void aBranchInheritsItsCheckpointAndShowsOnlyItsOwnItems() {
        Prepared main = rig.loop("s", history, 30);
        int paid = rig.summarized.size();
        List<JsonNode> edited = new ArrayList<>(history.subList(0, history.size() - 2));
        edited.addAll(rig.toolStep(List.of(), 5));

        Prepared branch = rig.send("s", edited);

        assertThat(branch.sessionId()).isNotEqualTo(main.sessionId());
        assertThat(rig.forwarded(branch).toString()).contains("Recap");
        assertThat(rig.summarized).hasSize(paid);
        assertThat(rig.originals(branch.sessionId())).isEqualTo(edited);
        assertThat(rig.originals("s"))
                .as("the id leads to the line that went on last")
                .isEqualTo(edited);

        rig.loop("s", history, 1);
        assertThat(rig.originals("s")).isEqualTo(history);
    }

    @Test
    void aSideQuestionStoresNothing() {
        rig.send("s", List.of(rig.user()));
        rig.loop("s", history, 3);
        List<JsonNode> aside = new ArrayList<>(history);
        aside.add(rig.user());

        rig.send("s", aside);
        rig.loop("s", history, 1);

        assertThat(rig.sessions.list("", null, 10).join().data()).hasSize(1);
        assertThat(rig.originals("s")).isEqualTo(history);
    }

    @Test
    void conversationsWithTheSameExamplesGetUnrelatedIdsThatOutliveTheFirst() {
        history.add(rig.format.message("assistant", rig.text(5)));
        List<JsonNode> other = new ArrayList<>(history);
        history.add(rig.user());
        other.add(rig.user());
        String first = rig.loop(null, history, 2).sessionId();
        String second = rig.loop(null, other, 2).sessionId();

        rig.sessions
                .submit(first, Event.builder(Event.Type.DELETE).build(), Duration.ZERO)
                .join();

        assertThat(second).doesNotStartWith(first);
        assertThat(rig.loop(null, other, 1).sessionId()).isEqualTo(second);
        assertThat(rig.originals(second)).isEqualTo(other);
    }

    @Test
    void aHiddenResultThatTheClientShortenedStillMatchesOnlyUnderAName() {
        for (String name : Arrays.asList("s", null)) {
            List<JsonNode> own = new ArrayList<>(List.of(rig.user()));
            String id = rig.loop(name, own, 30).sessionId();
            own.set(4, ((ObjectNode) own.get(4).deepCopy()).put("content", "[cleared]"));

            assertThat(rig.loop(name, own, 2).sessionId().equals(id)).isEqualTo(name != null);
        }
    }

    @Test
    void aLongHistoryThatIsSeenForTheFirstTimeFitsAtOnce() {
        rig = new Rig(Format.chat(), new Limits(512 * 1024, 100_000, 20, 64));
        for (int i = 0; i < 60; i++) {
            history.addAll(rig.toolStep(List.of(), i == 59 ? 40_000 : 900));
        }

        Prepared prepared = rig.send(null, history);

        assertThat(rig.forwarded(prepared)).startsWith(history.get(0));
        assertThat(rig.originals(prepared.sessionId()))
                .hasSameSizeAs(history)
                .startsWith(history.get(0), history.get(1));
    }

    @Test
    void theRequestsOwnSettingAndOutputCapTakeRoomAndStartNoGeneration() {
        rig.loop("s", history, 4);
        history.add(0, rig.format.message("system", rig.text(500)));
        history.addAll(rig.toolStep(List.of(), 5));

        Prepared prepared = rig.instances
                .get(0)
                .prepare(rig.sessions, rig.read(rig.body(history).put("max_tokens", 2_000)), Rig.terms("s"))
                .join();

        assertThat(prepared.limit()).isEqualTo(4_000);
        assertThat(prepared.generation()).isZero();
        assertThat(prepared.tokens()).isBetween(1_550L, 1_800L);
    }

    @Test
    void reportedUsageCorrectsTheCount() {
        Prepared prepared = rig.loop("s", history, 2);

        rig.instances
                .get(0)
                .report(rig.sessions, prepared.measured(), Rig.json("{'prompt_tokens':3000,'completion_tokens':50}"))
                .join();

        assertThat(rig.send("s", history).tokens()).isEqualTo(3_000);
    }

    @Test
    void anOverflowCutsAndTeachesEveryInstanceTheWindow() {
        Prepared refused = rig.loop("s", history, 12);

        Prepared cut = rig.instances
                .get(0)
                .afterOverflow(
                        rig.sessions,
                        rig.read(rig.body(history)),
                        Rig.terms("s"),
                        refused,
                        new Overflow.Figures(3_000L, 3_400L))
                .join();

        assertThat(cut.tokens()).isLessThan(2_000);
        Preparer other = new Preparer(rig.settings, Runnable::run, new SimpleMeterRegistry());
        assertThat(other.prepare(rig.sessions, rig.read(rig.body(List.of(rig.user()))), Rig.terms(null))
                        .join()
                        .limit())
                .isEqualTo(3_000);
    }

    @Test
    void thinkingThatWasRefusedStaysOut() {
        rig = new Rig(Format.anthropic());
        rig.loop("s", history, 3);

        Prepared again = rig.instances
                .get(0)
                .withoutThinking(rig.sessions, rig.read(rig.body(history)), Rig.terms("s"))
                .join();
        history.addAll(rig.toolStep(rig.forwarded(again), 5));

        assertThat(rig.forwarded(rig.send("s", history)).toString()).containsOnlyOnce("signature");
    }

    @Test
    void withoutTheStoreARequestStillFits() {
        rig = new Rig(Format.anthropic());
        rig.loop("s", history, 30);
        SessionClient down = (SessionClient) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {SessionClient.class},
                (proxy, method, arguments) -> CompletableFuture.failedFuture(new SessionClient.OutcomeUnknown("down")));

        for (int i = 0; i < 25; i++) {
            Prepared prepared = rig.instances
                    .get(0)
                    .prepare(down, rig.read(rig.body(history)), Rig.terms("s"))
                    .join();
            assertThat(prepared.status()).isEqualTo(Context.Status.DEGRADED);
            assertThat(rig.forwarded(prepared).toString()).doesNotContain("signature");
            history.addAll(rig.toolStep(rig.forwarded(prepared), 250));
        }

        assertThat(rig.originals(rig.loop("s", history, 2).sessionId())).isEqualTo(history);
    }

    @Test
    void aConversationExpiresWholeAWeekAfterAnyOfItsSessionsWasUsed() {
        rig.loop("s", history, 2);
        List<JsonNode> edited = new ArrayList<>(history.subList(0, 3));
        rig.now += Duration.ofDays(5).toMillis();
        rig.loop("s", edited, 1);

        rig.now += Duration.ofDays(5).toMillis();
        rig.memory.tick();
        assertThat(rig.sessions.list("", null, 10).join().data()).hasSize(2);

        rig.now += Duration.ofDays(3).toMillis();
        rig.memory.tick();
        assertThat(rig.sessions.list("", null, 10).join().data()).isEmpty();
    }
}
