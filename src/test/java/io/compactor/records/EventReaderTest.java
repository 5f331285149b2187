package io.compactor.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Usage;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventReaderTest {
    private static final String ITEM = "{ \"role\": \"user\", \"content\": \"é \\u00e9 😀\", \"n\": 1.50 }";
    private static final String EVENT = """
            {"event_id": "e-17", "session_id": "s", "format": "chat", "generation": 3, "model": "m", "if_version": 0,
             "metadata": {"team": "a"}, "pin": true, "publish": true, "items": [%s],
             "usage": {"prompt_tokens": 5120, "completion_tokens": 4}}""".formatted(ITEM);

    private final EventReader reader = new EventReader(new Limits(1 << 20, 2_000, 3, 8));

    private static byte[] bytes(String singleQuoted) {
        return singleQuoted.replace('\'', '"').getBytes(UTF_8);
    }

    private void assertRefused(byte[] value, Refusal.Code code, String cause) {
        assertThatThrownBy(() -> reader.read("s", value)).isInstanceOfSatisfying(Refusal.class, refusal -> {
            assertThat(refusal.code()).isEqualTo(code);
            assertThat(refusal.reason()).contains(cause).doesNotContain("secret");
        });
    }

    @Test
    void anAppendIsReadWithItsItemsAsTheBytesThatArrived() {
        Event event = reader.read("s", EVENT.getBytes(UTF_8));

        assertThat(event.items()).containsExactly(RawJson.of(ITEM));
        assertThat(event)
                .extracting(Event::type, Event::eventId, Event::format, Event::generation, Event::ifVersion, Event::pin)
                .containsExactly(Event.Type.APPEND, "e-17", Format.chat(), 3L, 0L, true);
        assertThat(event.metadata()).isEqualTo(Map.of("team", "a"));
        assertThat(event.usage()).isEqualTo(new Usage(5_120, 0, 0, 4));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void theEncodingOfAnEventDoesNotMatter(Charset charset) {
        assertThat(reader.read("s", EVENT.getBytes(charset)).items()).containsExactly(RawJson.of(ITEM));
        assertThat(reader.read("s", ("\uFEFF" + EVENT).getBytes(charset)).items())
                .containsExactly(RawJson.of(ITEM));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 123, 100_001, 0x7B000000})
    void aSchemaRegistrysPrefixIsSkipped(int schemaId) {
        byte[] json = EVENT.getBytes(UTF_8);
        byte[] value = ByteBuffer.allocate(5 + json.length)
                .put((byte) 0)
                .putInt(schemaId)
                .put(json)
                .array();

        assertThat(reader.read("s", value).items()).containsExactly(RawJson.of(ITEM));
    }

    @Test
    void operationsAreReadAndANullValueIsADelete() {
        assertThat(reader.read("s", null).type()).isEqualTo(Event.Type.DELETE);
        assertThat(reader.read("s", bytes("{'type':'unpin','seqs':[2,5]}")).seqs())
                .containsExactly(2L, 5L);
        assertThat(reader.read("s", bytes("{'type':'compact','instructions':'Why'}"))
                        .instructions())
                .isEqualTo("Why");
        assertThat(reader.read("s", bytes("{'type':'rewind','to':6,'summarize':true}")))
                .extracting(Event::to, Event::summarize)
                .containsExactly(6L, true);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            true  | {'items':[{}]}
            true  | {'system':'Be brief.'}
            true  | {'policy':{}}
            false | {'items':[],'metadata':{'a':'b'}}
            false | {'items':[{}],'create':false}
            """)
    void onlyAnEventWithContentCreatesASession(boolean creates, String event) {
        assertThat(reader.read("s", bytes(event)).creates()).isEqualTo(creates);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            INVALID_JSON       | JSON object     | ""
            INVALID_JSON       | JSON object     | ['secret']
            INVALID_JSON       | ends too early  | {'items':[{'content':'secret
            INVALID_JSON       | line 1          | {'items':secret}
            INVALID_JSON       | twice           | {'model':'a','model':'b'}
            INVALID_JSON       | one event       | {}{}
            TOO_DEEP           | max_json_depth  | {'items':[{'a':[[[[[[[[1]]]]]]]]}]}
            TOO_MANY_ITEMS     | max_event_items | {'items':[{},{},{},{}]}
            MALFORMED_ITEM     | items[1]        | {'items':[{},'secret']}
            UNKNOWN_FIELD      | if_versoin      | {'if_versoin':1}
            UNKNOWN_FIELD      | items           | {'type':'delete','items':[]}
            INVALID_SESSION_ID | session_id      | {'session_id':'other'}
            INVALID_FIELD      | items           | {'items':'secret'}
            INVALID_FIELD      | type            | {'type':'merge'}
            INVALID_FIELD      | format          | {'format':'gemini'}
            INVALID_FIELD      | if_version      | {'if_version':1.5}
            INVALID_FIELD      | generation      | {'generation':1e999999999}
            INVALID_FIELD      | event_id        | {'event_id':''}
            INVALID_FIELD      | publish         | {'publish':'yes'}
            INVALID_FIELD      | metadata        | {'metadata':{'a':1}}
            INVALID_FIELD      | `to`            | {'type':'rewind'}
            INVALID_FIELD      | seqs            | {'type':'pin','seqs':[0]}
            INVALID_FIELD      | schema_version  | {'schema_version':2}
            """)
    void aBadEventIsRefusedByItsCauseWithoutQuotingItsText(Refusal.Code code, String cause, String event) {
        assertRefused(bytes(event), code, cause);
    }

    @Test
    void anOversizedEventIsRefusedByTheNameOfTheLimit() {
        assertRefused(new byte[2_001], Refusal.Code.TOO_LARGE, "max_event_bytes");
    }

    @Test
    void theIdOfABrokenEventIsStillFound() {
        assertThat(reader.eventIdOf(bytes("{'items':[{'event_id':'no'}],'event_id':'e1','oops")))
                .contains("e1");
        assertThat(reader.eventIdOf(bytes("not JSON"))).isEmpty();
    }

    @Test
    void aDamagedEventIsReadOrRefusedAndNeverThrowsAnythingElse() {
        Random random = new Random(1);
        int refused = 0;
        for (int i = 0; i < 5_000; i++) {
            byte[] value = EVENT.getBytes(UTF_8);
            for (int hits = 1 + random.nextInt(3); hits > 0; hits--) {
                value[random.nextInt(i % 10 == 0 ? 4 : value.length)] =
                        (byte) (random.nextInt(4) == 0 ? 0 : random.nextInt(256));
            }
            try {
                reader.read("s", value)
                        .items()
                        .forEach(item -> assertThat(item.tree().isObject()).isTrue());
            } catch (Refusal refusal) {
                reader.eventIdOf(value).ifPresent(id -> assertThat(id).hasSizeLessThan(value.length));
                refused++;
            }
        }
        assertThat(refused).isBetween(2_500, 4_999);
    }
}
