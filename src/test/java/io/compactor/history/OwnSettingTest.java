package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Refusal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What comes from the request itself, whatever its session has stored. */
class OwnSettingTest {
    private final Rig rig = new Rig(Format.anthropic());
    private final List<JsonNode> history = new ArrayList<>(List.of(rig.user()));

    /** Sends the history with a cache mark on each of its last two items, and returns what went on. */
    private List<JsonNode> sendMarked() {
        List<JsonNode> marked = new ArrayList<>(history);
        for (int at = history.size() - 2; at < history.size(); at++) {
            marked.set(at, history.get(at).deepCopy());
            JsonNode blocks = marked.get(at).path("content");
            ((ObjectNode) blocks.get(blocks.size() - 1))
                    .putObject("cache_control")
                    .put("type", "ephemeral");
        }
        return rig.forwarded(rig.send("s", marked));
    }

    @Test
    void cacheMarksAreWhereThisRequestHasThemOnItemsThatAreClippedOrLoseTheirThinking() {
        List<JsonNode> sent = history;
        for (int words : new int[] {20_000, 5, 5}) {
            history.addAll(rig.toolStep(sent, words));
            sent = sendMarked();

            assertThat(sent)
                    .filteredOn(item -> item.findValue("cache_control") != null)
                    .isEqualTo(sent.subList(sent.size() - 2, sent.size()));
        }
    }

    @Test
    void aSchemaForTheAnswerIsCountedAndMetadataIsNot() {
        JsonNode large = Json.object().put("description", rig.text(500));
        long plain = tokensOf(rig.body(history));

        assertThat(tokensOf(rig.body(history).set("output_config", large))).isGreaterThan(plain + 500);
        assertThat(tokensOf(rig.body(history).set("metadata", large))).isEqualTo(plain);
    }

    private long tokensOf(JsonNode body) {
        return rig.read(body).setting().tokens();
    }

    @Test
    void anItemOfAnotherApiMakesTheRequestUnreadable() {
        history.add(Rig.json("{'role':'user','content':[{'type':'input_text','text':'Hi'}]}"));

        assertThatThrownBy(() -> rig.read(rig.body(history)))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("item 1");
    }
}
