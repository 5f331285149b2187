package io.compactor.client.copy;

import static io.compactor.testing.Copies.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.session.Receipt;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionReader;
import io.compactor.session.SessionSettings;
import io.compactor.session.Sessions;
import io.compactor.testing.Copies;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class ForkTest {
    private static final Limits LIMITS = new Limits(512 * 1024, 400 * 1024, 50, 64);

    private final Copies copies = new Copies(new SessionSettings(
            Policy.DEFAULT.with(json("{'context_window': 6000, 'reserved_output_tokens': 0}")), LIMITS, Map.of()));
    private int marks;

    @Test
    void aForkHasTheSummaryAndThePinsAndOutlivesItsParent() {
        JsonNode pinned = message("assistant", 30);
        copies.send(
                "parent", "{'pin': true, 'metadata': {'k': 'v'}, 'system': 'Be brief.'}", message("user", 5), pinned);
        turns("parent", 40);
        Context before = copies.context("parent");
        List<SessionReader.Original> originals = copies.originals("parent");

        copies.fork("parent", "{'to': 'child'}");
        copies.send("parent", "{'type': 'delete'}");
        copies.memory.tick();

        assertThat(before.checkpoint().summary()).startsWith("Summary to");
        assertThat(copies.context("child"))
                .usingRecursiveComparison()
                .comparingOnlyFields("items", "system", "metadata", "tokens", "checkpoint.summary")
                .isEqualTo(before);
        assertThat(copies.originals("child")).isEqualTo(originals);
        turns("child", 40);
        assertThat(copies.context("child").items()).contains(RawJson.of(pinned));
    }

    @Test
    void aForkAtAnItemKnowsNothingOfLaterOnesAndBuysNoSummaryAgain() {
        turns("parent", 60);
        List<Long> cuts = copies
                .memory
                .read("parent", reader -> reader.checkpoints("parent", null, 100, false))
                .orElseThrow()
                .data()
                .stream()
                .map(Context.Checkpoint::summarizedThrough)
                .toList();

        for (long at : List.of(6L, cuts.get(1) - 1, cuts.get(1), cuts.get(1) + 1, 119L)) {
            copies.fork("parent", "{'to': 'at%d', 'at': %d}".formatted(at, at));
            Context context = copies.context("at" + at);
            long cut = cuts.stream().filter(through -> through < at).reduce(0L, Math::max);
            assertThat(context.checkpoint() == null ? 0 : context.checkpoint().summarizedThrough())
                    .isEqualTo(cut);
            assertThat(context.items().toString()).contains("[" + at + "]").doesNotContain("[" + (at + 1) + "]");
            assertThat(context.compacting()).isFalse();
        }

        copies.send("at119", "{'type': 'rewind', 'to': %d}".formatted(cuts.get(0) + 2));
        assertThat(copies.context("at119").checkpoint().summary()).isEqualTo("Summary to " + cuts.get(0) + ".");
        assertRefused(() -> copies.fork("parent", "{'to': 'x', 'at': 121}"), Refusal.Code.UNKNOWN_SEQ);
    }

    @Test
    void callsThatAreOpenAtTheEndCanBeAnsweredInTheFork() {
        String call = "{'id': '%s', 'type': 'function', 'function': {'name': 'run', 'arguments': '{}'}}";
        copies.send(
                "parent",
                "{}",
                message("user", 5),
                json("{'role': 'assistant', 'tool_calls': [%s, %s]}"
                        .formatted(call.formatted("a:1"), call.formatted("b:1"))),
                json("{'role': 'tool', 'tool_call_id': 'a:1', 'content': 'first'}"),
                json("{'role': 'tool', 'tool_call_id': 'b:1', 'content': 'second'}"));

        copies.fork("parent", "{'to': 'child', 'at': 3, 'format': 'anthropic'}");
        String open = copies.context("child")
                .items()
                .get(1)
                .tree()
                .at("/content/1/id")
                .asText();
        copies.send(
                "child",
                "{}",
                json("{'role': 'user', 'content': [{'type': 'tool_result', 'tool_use_id': '%s', 'content': 'other'}]}"
                        .formatted(open)));

        assertThat(copies.context("child").items().toString())
                .contains("first", "other")
                .doesNotContain("second", "compactor:");
    }

    @Test
    void aSmallerWindowFitsAtOnceAndItsSummaryWaitsForTheFirstEvent() {
        copies.send("parent", "{'policy': {'context_window': 100000}}");
        turns("parent", 60);

        JsonNode answer = copies.fork(
                "parent",
                "{'to': 'child', 'model': 'small', 'policy': {'context_window': 4000, 'publish_when_idle': '1s'}}");
        copies.now += 5_000;
        copies.memory.tick();

        assertThat(answer.path("tokens").asLong()).isLessThan(4000);
        assertThat(answer.at("/problem/message").asText()).contains("the next event");
        assertThat(copies.memory.read("", SessionReader::backlog).degraded()).isZero();
        assertThat(copies.summarize("child")).isZero();
        copies.send("child", "{}", message("user", 5));
        assertThat(copies.summarize("child")).isPositive();
        assertThat(copies.context("child").status()).isEqualTo(Context.Status.OK);
    }

    @Test
    void aForkThatIsNeverUsedIsNotCompactedInItsPause() {
        copies.send("parent", "{'policy': {'auto_compact': false}}");
        turns("parent", 22);

        copies.fork("parent", "{'to': 'child', 'policy': {'auto_compact': true, 'compact_when_idle': '1s'}}");
        copies.now += 5_000;
        copies.memory.tick();

        assertThat(copies.summarize("child")).isZero();
        copies.send("child", "{}");
        assertThat(copies.summarize("child")).isPositive();
    }

    @Test
    void aSessionOfManyRecordsIsCopiedInBoundedPartsAndShowsOnlyAtTheLast() {
        copies.send("parent", "{'policy': {'clear_tool_outputs': true, 'context_window': 60000}}", message("user", 5));
        for (int i = 0; i < 24; i++) {
            copies.send(
                    "parent",
                    "{}",
                    json(
                            "{'role': 'assistant', 'tool_calls': [{'id': 'c%d', 'function': {'name': 'run', 'arguments': '{}'}}]}"
                                    .formatted(i)),
                    Format.chat().message("tool", "=".repeat(150_000)).put("tool_call_id", "c" + i));
            copies.summarize("parent");
        }
        copies.send("parent", "{'type': 'compact'}");
        copies.summarize("parent");
        AtomicInteger commands = new AtomicInteger();
        copies.aroundCommand = command -> {
            assertThat(copies.exists("child")).isFalse();
            commands.incrementAndGet();
            return command.get();
        };

        copies.fork("parent", "{'to': 'child'}");

        assertThat(commands).hasValueGreaterThan(10);
        assertThat(copies.originals("child")).isEqualTo(copies.originals("parent"));
        assertThat(copies.context("child").items())
                .isEqualTo(copies.context("parent").items());
        copies.aroundCommand = Supplier::get;
        copies.fork("parent", "{'to': 'moved', 'format': 'anthropic'}");
        assertThat(copies.context("moved").checkpoint().summary())
                .isEqualTo(copies.context("parent").checkpoint().summary());
    }

    @Test
    void aForkThatBreaksOffLeavesNothingAndItsRetryMakesTheSessionOnce() {
        turns("parent", 60);
        AtomicInteger commands = new AtomicInteger();
        copies.aroundCommand = command -> commands.incrementAndGet() == 3
                ? CompletableFuture.failedFuture(new SessionClient.OutcomeUnknown("lost"))
                : command.get();
        String body = "{'to': 'child', 'event_id': 'f-1'}";

        assertThatThrownBy(() -> copies.fork("parent", body)).isInstanceOf(Sessions.Unavailable.class);
        assertThat(copies.list("child", null, 10).join().data()).isEmpty();
        assertThat(copies.fork("parent", body).path("duplicate").asBoolean()).isFalse();
        copies.now += Duration.ofHours(1).toMillis();
        copies.memory.tick();

        assertThat(copies.originals("child")).isEqualTo(copies.originals("parent"));
        copies.send("parent", "{'type': 'delete'}");
        assertThat(copies.fork("parent", body).path("duplicate").asBoolean()).isTrue();
        assertRefused(() -> copies.fork("other", body), Refusal.Code.EVENT_ID_CONFLICT);
        assertRefused(() -> copies.fork("parent", "{'to': 'child', 'event_id': 'f-2'}"), Refusal.Code.SESSION_EXISTS);
    }

    @Test
    void aPartThatArrivesTwiceCountsOnce() {
        turns("parent", 60);
        copies.aroundCommand = command -> command.get().thenCompose(lost -> command.get());

        assertThat(copies.fork("parent", "{'to': 'child'}").path("duplicate").asBoolean())
                .isFalse();

        assertThat(copies.originals("child")).isEqualTo(copies.originals("parent"));
    }

    @Test
    void whoeverFinishesFirstHasTheId() {
        turns("parent", 60);
        whileForking(() -> copies.send("taken", "{}", message("user", 1)));
        assertRefused(() -> copies.fork("parent", "{'to': 'taken'}"), Refusal.Code.SESSION_EXISTS);
        assertThat(copies.originals("taken")).hasSize(1);

        String body = "{'to': 'child', 'event_id': 'f-1'}";
        whileForking(() -> copies.fork("parent", body));
        assertThat(copies.fork("parent", body).path("duplicate").asBoolean()).isTrue();
        assertThat(copies.originals("child")).isEqualTo(copies.originals("parent"));
    }

    @Test
    void aForkIsOfOneMomentThoughItsParentGoesOnOrGoes() {
        for (int i = 0; i < 8; i++) {
            copies.send("parent", "{}", message("user", 5), Format.chat().message("assistant", "=".repeat(300_000)));
        }
        Context before = copies.context("parent");

        whileForking(
                () -> copies.send("parent", "{'type': 'rewind', 'to': 1, 'system': 'New.'}", message("assistant", 5)));
        copies.fork("parent", "{'to': 'child'}");
        assertThat(copies.context("child").items()).isEqualTo(before.items());

        whileForking(() -> {
            copies.send("parent", "{'type': 'delete'}");
            turns("parent", 10);
        });
        assertRefused(() -> copies.fork("parent", "{'to': 'late'}"), Refusal.Code.SESSION_NOT_FOUND);
        assertThat(copies.exists("late")).isFalse();
    }

    @Test
    void aForkThatPausesForTooLongIsGivenUp() {
        turns("parent", 60);
        whileForking(() -> {
            copies.now += Duration.ofMinutes(16).toMillis();
            copies.memory.tick();
        });

        assertRefused(() -> copies.fork("parent", "{'to': 'child'}"), Refusal.Code.VERSION_CONFLICT);
    }

    @Test
    void anEventOfTheParentIsADuplicateInTheFork() {
        JsonNode[] turn = {message("user", 5), message("assistant", 5)};
        copies.send("parent", "{'event_id': 'e-1'}", turn);

        copies.fork("parent", "{'to': 'child'}");

        assertThat(copies.send("child", "{'event_id': 'e-1'}", turn).outcome()).isEqualTo(Receipt.Outcome.DUPLICATE);
    }

    @Test
    void aProvidersItemGoesOnlyToItsModel() {
        copies.send(
                "parent",
                "{'format': 'responses', 'model': 'a'}",
                message("user", 50),
                message("assistant", 50),
                json("{'type': 'compaction', 'encrypted_content': 'sealed'}"),
                message("user", 5));

        copies.fork("parent", "{'to': 'same'}");
        copies.fork("parent", "{'to': 'other', 'model': 'b'}");
        JsonNode moved = copies.fork("parent", "{'to': 'moved', 'format': 'chat'}");

        assertThat(copies.context("same").items().toString()).contains("sealed");
        for (String id : List.of("other", "moved")) {
            assertThat(copies.context(id).items().toString())
                    .contains("[1]", "<digest>")
                    .doesNotContain("sealed");
        }
        assertThat(moved.path("dropped")).isEqualTo(json("[{'kind': 'compaction', 'count': 1, 'seqs': [3]}]"));
        assertThat(moved.path("model").isNull()).isTrue();
    }

    @Test
    void aPinFollowsItsItemsIntoAnotherFormat() {
        copies.send("parent", "{'format': 'anthropic'}", message("user", 5));
        copies.send(
                "parent",
                "{'pin': true}",
                json(
                        "{'role': 'assistant', 'content': [{'type': 'text', 'text': 'Looking.'}, {'type': 'tool_use', 'id': 't', 'name': 'run', 'input': {}}]}"),
                json(
                        "{'role': 'user', 'content': [{'type': 'tool_result', 'tool_use_id': 't', 'content': 'the pinned output'}]}"));
        turns("parent", 30);

        copies.fork("parent", "{'to': 'child', 'format': 'responses'}");
        turns("child", 30);

        assertThat(copies.context("child").seqs()).contains(2L, 3L, 4L).doesNotContain(6L);
        assertThat(Json.MAPPER.valueToTree(copies.context("child").items()).toString())
                .contains("the pinned output");
    }

    /** Runs {@code meanwhile} once, after the next fork's second command. */
    private void whileForking(Runnable meanwhile) {
        AtomicInteger commands = new AtomicInteger();
        copies.aroundCommand = command -> {
            CompletableFuture<Receipt> receipt = command.get();
            if (commands.incrementAndGet() == 2) {
                meanwhile.run();
            }
            return receipt;
        };
    }

    private JsonNode message(String role, int words) {
        return Format.chat().message(role, "[" + ++marks + "]" + " word".repeat(words));
    }

    private void turns(String id, int count) {
        for (int i = 0; i < count; i++) {
            copies.send(id, "{}", message("user", 10), message("assistant", 200));
            copies.summarize(id);
        }
    }

    private static void assertRefused(ThrowingCallable call, Refusal.Code code) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        Refusal.class, refusal -> assertThat(refusal.code()).isEqualTo(code));
    }
}
