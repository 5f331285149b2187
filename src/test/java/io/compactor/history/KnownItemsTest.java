package io.compactor.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.transcript.Format;
import org.junit.jupiter.api.Test;

class KnownItemsTest {
    private static final String USER = "{'role':'user','content':'Go on.'}";
    private static final String SYSTEM = "{'role':'system','content':'Be brief.'}";
    private static final String CALL =
            "{'role':'assistant','content':[{'type':'tool_use','id':'a','name':'ls','input':{}}]}";

    private final KnownItems known = new KnownItems();

    private HistoryRequest read(Format format, String... items) {
        String body = "{'messages': [ " + String.join(" ,\n", items) + " ]}";
        return HistoryRequest.read(known, "", format, body.replace('\'', '"').getBytes(UTF_8), Limits.DEFAULT)
                .orElseThrow();
    }

    @Test
    void aRequestThatIsReadAgainSaysTheSame() {
        HistoryRequest first = read(Format.anthropic(), USER, CALL, USER);
        HistoryRequest second = read(Format.anthropic(), USER, CALL, USER);

        assertThat(second.query(true)).usingRecursiveComparison().isEqualTo(first.query(true));
        assertThat(second.confirmed()).isEqualTo(2);
        assertThat(second.item(2)).isEqualTo(Format.anthropic().read(first.json(2)));
    }

    @Test
    void anInstructionKnownFromInsideAHistoryStillBelongsToTheSettingWhenItLeads() {
        assertThat(read(Format.chat(), USER, SYSTEM).size()).isEqualTo(2);
        assertThat(read(Format.chat(), SYSTEM, USER).size()).isEqualTo(1);
    }

    @Test
    void anItemKnownInOneFormatIsStillRefusedInAnother() {
        read(Format.anthropic(), USER, CALL);

        assertThatThrownBy(() -> read(Format.chat(), USER, CALL))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("another API");
    }
}
