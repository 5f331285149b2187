package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.session.SessionReader;
import io.compactor.testing.Copies;
import io.compactor.transcript.Format;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProxiedForkTest {
    private final Rig rig = new Rig(Format.anthropic());
    private final SessionReader reader = rig.memory.read("", same -> same);
    private final Copies copies = new Copies(rig.settings);

    @Test
    void aConversationsForkTakesItsMainLineWithWhatThatSharesWithEarlierBranches() {
        List<JsonNode> history = new ArrayList<>(List.of(rig.user()));
        String conversation = rig.loop("named", history, 40).sessionId();
        List<JsonNode> edited = new ArrayList<>(history.subList(0, 61));
        edited.add(rig.user());
        String branch = rig.loop("named", edited, 20).sessionId();
        assertThat(branch).isNotEqualTo(conversation);

        for (String parent : List.of(conversation, branch)) {
            copies.elsewhere.put(parent, reader);
            copies.fork(parent, "{'to': 'of %s'}".formatted(parent));
            copies.fork(parent, "{'to': 'early %s', 'at': 55, 'format': 'chat'}".formatted(parent));

            Context original = reader.context(branch, null).orElseThrow();
            assertThat(copies.context("of " + parent).items()).isEqualTo(original.items());
            assertThat(copies.originals("of " + parent))
                    .extracting(item -> item.item().tree())
                    .isEqualTo(edited);
            assertThat(Rig.marksIn(copies.context("early " + parent).items()))
                    .isEqualTo(Rig.marksIn(history.subList(0, 55)));
        }
    }
}
