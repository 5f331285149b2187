package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.session.SessionQuery;
import io.compactor.summary.Search;
import io.compactor.transcript.Format;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BranchSearchTest {
    private final Rig rig = new Rig(Format.chat());

    private List<Long> found(String id, String query) {
        return rig.sessions.read(id, SessionQuery.search(query, 1000, null, false)).join().orElseThrow().data().stream()
                .map(Search.Hit::seq)
                .toList();
    }

    private void grow(List<JsonNode> history, String word, int turns) {
        for (int i = 0; i < turns; i++) {
            history.add(rig.format.message("assistant", word));
            history.add(rig.format.message("user", word));
        }
    }

    @Test
    void aProxiedBranchFindsWhatItInheritedAndItsOwnItemsButNotItsParentsLaterOnes() {
        List<JsonNode> shared = new ArrayList<>(List.of(rig.user()));
        grow(shared, "okapi", 50);
        rig.send("s", shared);
        List<JsonNode> left = new ArrayList<>(shared);
        grow(left, "zebra", 50);
        rig.send("s", left);
        grow(shared, "quokka", 50);
        rig.send("s", shared);
        grow(shared, "quokka", 1);

        String branch = rig.send("s", shared).sessionId();

        assertThat(branch).isNotEqualTo("s");
        assertThat(found(branch, "okapis or quokkas"))
                .hasSizeGreaterThan(200)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.rangeClosed(2, rig.originals(branch).size())
                                .boxed()
                                .toList());
        assertThat(found(branch, "zebra")).isEmpty();
    }
}
