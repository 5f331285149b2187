package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.records.Refusal.Code;
import io.compactor.session.Receipt.Outcome;
import io.compactor.session.store.Keys;
import io.compactor.transcript.Json;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EventsTest {
    private final Talk talk = new Talk("");

    @Test
    void itemsComeBackAsTheBytesThatArrived() {
        String item = "{ \"content\":\"caf\\u00e9\",  \"role\":\"user\", \"x\":[1.10, 1e3, -0.0] }";
        talk.machine.apply(
                new Command.Submit(Talk.ID, ("{\"items\":[" + item + "]}").getBytes(UTF_8), 9, null, null), 1);
        assertThat(new String(Json.bytes(talk.context()), UTF_8)).contains(item);
    }

    @Test
    void aRepeatedIdIsADuplicateInAnyLayoutAndAConflictWithOtherItems() {
        Receipt first = talk.send("{'event_id': 'e'}", Talk.json("{'role': 'user', 'content': 'a'}"));
        Receipt again = talk.send("{'event_id': 'e', 'if_version': 0}", Talk.json("{'content': 'a', 'role': 'user'}"));
        assertThat(again.outcome()).isEqualTo(Outcome.DUPLICATE);
        assertThat(again.appended()).isEqualTo(first.appended()).containsExactly(1L);
        assertThat(talk.send("{'event_id': 'e'}", talk.user(1)).refusal().code())
                .isEqualTo(Code.EVENT_ID_CONFLICT);
    }

    @Test
    void aVersionNeverRepeatsEvenAfterDeletion() {
        long old = talk.turns(2).version();
        talk.send("{'type': 'delete'}");
        assertThat(talk.last(Output.Window.class).json()).isNull();
        assertThat(talk.send("{'if_version': " + old + "}", talk.user(1))
                        .refusal()
                        .code())
                .isEqualTo(Code.VERSION_CONFLICT);
        assertThat(talk.send("{'if_version': 0}", talk.user(1)).appended()).containsExactly(1L);
        assertThat(talk.context().version()).isGreaterThan(old);
    }

    @Test
    void onlyAnEventWithContentCreatesASession() {
        talk.send("{'type': 'delete'}");
        assertThat(talk.send("{'publish': true}").refusal().code()).isEqualTo(Code.SESSION_NOT_FOUND);
        assertThat(talk.send("{'create': false}", talk.user(1)).refusal().code())
                .isEqualTo(Code.SESSION_NOT_FOUND);
        assertThat(talk.reader.state(Talk.ID)).isEmpty();
    }

    @Test
    void refusalsNameTheirCause() {
        JsonNode claude = Talk.json("{'role': 'assistant', 'content': [{'type': 'tool_use', 'id': 't', 'input': {}}]}");
        assertThat(talk.send("{}", claude).refusal()).hasMessageContaining("anthropic");
        assertThat(talk.send("{'format': 'responses'}").refusal().code()).isEqualTo(Code.WRONG_FORMAT);
        assertThat(talk.send("{'policy': {'summarizer': 'nobody'}}").refusal()).hasMessageContaining("nobody");
        assertThat(talk.send("{'type': 'rewind', 'to': 7}").refusal().code()).isEqualTo(Code.UNKNOWN_SEQ);
        assertThat(talk.send("{'type': 'pin', 'seqs': [7]}").refusal().code()).isEqualTo(Code.UNKNOWN_SEQ);
    }

    @Test
    void anUnreadableResultIsRejected() {
        for (String value : List.of(
                "",
                "[]",
                "{",
                "{\"request_id\":\"r\",\"attempt\":1}",
                "{\"request_id\":\"r\",\"attempt\":1,\"failure\":{}}")) {
            List<Output> outputs = talk.machine.apply(new Command.Answer(Talk.ID, value.getBytes(UTF_8), null), 1);
            assertThat(((Output.Handled) outputs.get(0)).receipt().refusal().code())
                    .isEqualTo(Code.INVALID_RESULT);
        }
    }

    @Test
    void aDamagedSessionStopsNoOtherAndAFailingStoreStopsAll() {
        talk.turnsUntilRequest();
        talk.store.delete(Keys.owned(Keys.ITEM, Keys.owner(Talk.ID, 0), 1));
        assertThat(talk.send("{'type': 'compact'}").refusal().code()).isEqualTo(Code.INTERNAL_ERROR);
        assertThat(talk.last(Output.Bug.class).trace()).hasStackTraceContaining("MissingEntry");
        talk.pass(3_600_000);
        assertThat(talk.last(Output.Handled.class).receipt().refusal())
                .hasMessageContaining("MissingEntry at StoredLog.java");
        assertThat(talk.send("{'type': 'delete'}").outcome()).isEqualTo(Outcome.DELETED);

        Store failing = (Store) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Store.class}, (store, method, arguments) -> {
                    throw new IllegalStateException("disk");
                });
        SessionMachine machine = new SessionMachine(failing, SessionSettings.DEFAULT);
        assertThatThrownBy(() -> machine.apply(new Command.Submit(Talk.ID, null, 1, null, null), 1))
                .hasMessage("disk");
    }

    @Test
    void metadataMergesAndTravelsOnRequests() {
        talk.send("{'metadata': {'a': '1', 'b': '1'}}");
        talk.send("{'metadata': {'b': '2'}}");
        assertThat(talk.turnsUntilRequest().metadata()).isEqualTo(Map.of("a", "1", "b", "2"));
    }

    @Test
    void usageCountsOnlyForTheGenerationThatItMeasured() {
        String usage = "'usage': {'prompt_tokens': 4000, 'completion_tokens': 20}";
        talk.send("{" + usage + "}", talk.user(10), talk.call("c", "run"), talk.result("c", 100));
        assertThat(talk.context().tokens()).isBetween(4_120L, 4_150L);
        talk.turnsUntilRequest();
        long after = talk.settle().tokens();
        assertThat(after).as("the overhead stays counted").isGreaterThan(4_000);
        talk.send("{'usage': {'prompt_tokens': 7000}}", talk.user(1), talk.assistant(1));
        assertThat(talk.context().tokens()).isLessThan(after + 50);
        talk.send(
                "{'generation': 1, 'usage': {'prompt_tokens': 7000, 'completion_tokens': 9}}",
                talk.user(1),
                talk.assistant(1));
        assertThat(talk.context().tokens()).isEqualTo(7_009);
    }

    @Test
    void anIdleSessionIsPublishedOnceAndThenExpires() {
        talk.send("{'policy': {'publish_when_idle': '10s', 'expire_when_idle': '1m'}}");
        talk.pass(9_000);
        talk.turns(1);
        talk.pass(9_000);
        assertThat(talk.all(Output.Window.class)).isEmpty();
        talk.pass(1_000);
        talk.pass(30_000);
        assertThat(talk.all(Output.Window.class)).hasSize(1);
        assertThat(talk.machine.tick(talk.now += 60_000, true, () -> true))
                .as("expiry waits while the input lags")
                .isEmpty();
        talk.pass(5_000);
        assertThat(talk.last(Output.Window.class).json()).isNull();
        assertThat(talk.reader.state(Talk.ID)).isEmpty();
    }

    @Test
    void aLongSessionIsPurgedInSlicesWithoutTouchingItsSuccessor() {
        talk.send(
                "{'policy': {'auto_compact': false}}",
                IntStream.range(0, 1_000).mapToObj(talk::user).toArray(JsonNode[]::new));
        talk.send("{'type': 'delete'}");
        Context successor = talk.append(talk.user(1));
        talk.machine.tick(talk.now, false, () -> false);
        assertThat(keys()).hasSizeBetween(100, 900);
        for (int i = 0; i < 5; i++) {
            talk.machine.tick(talk.now, false, () -> false);
        }
        assertThat(keys()).containsExactly('H', 'i');
        assertThat(talk.context()).isEqualTo(successor);
    }

    @Test
    void aReceiptCanBeReadUntilItExpires() {
        String id = Receipt.newId(talk.now);
        talk.machine.apply(
                new Command.Submit(Talk.ID, "{\"event_id\":\"e\",\"x\":1}".getBytes(UTF_8), 5, id, null), talk.now);
        Receipt receipt = talk.reader.receipt(id).orElseThrow();
        assertThat(receipt.eventId()).isEqualTo("e");
        assertThat(receipt.refusal().code()).isEqualTo(Code.UNKNOWN_FIELD);
        talk.pass(Receipt.LIFETIME.toMillis());
        assertThat(talk.reader.receipt(id)).isEmpty();
    }

    @Test
    void anOrdinaryEventReadsTheSameFewValuesInALongSession() {
        talk.send("{'policy': {'context_window': 1000000}}");
        talk.turns(1_000);
        List<byte[]> reads = new ArrayList<>();
        Store counting = new Store() {
            @Override
            public byte[] get(byte[] key) {
                reads.add(key);
                return talk.store.get(key);
            }

            @Override
            public void scan(byte[] from, byte[] until, BiPredicate<byte[], byte[]> visitor) {
                throw new AssertionError("an event scans");
            }

            @Override
            public void put(byte[] key, byte[] value) {
                assertThat(value.length).isLessThan(300);
            }

            @Override
            public void delete(byte[] key) {
                throw new AssertionError("an event deletes");
            }
        };
        byte[] event = Json.bytes(Talk.json("{'event_id': 'e', 'items': [{'role': 'user', 'content': 'Hi'}]}"));
        new SessionMachine(counting, SessionSettings.DEFAULT)
                .apply(new Command.Submit(Talk.ID, event, 5_000, null, null), 1);
        assertThat(reads).extracting(key -> (char) key[0]).containsExactly('H', 'e');
    }

    private List<Character> keys() {
        List<Character> kinds = new ArrayList<>();
        talk.store.scan(new byte[] {0}, new byte[] {-1}, (key, value) -> kinds.add((char) key[0]));
        return kinds;
    }
}
