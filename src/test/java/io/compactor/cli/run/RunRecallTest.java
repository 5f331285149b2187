package io.compactor.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.cli.Service;
import io.compactor.client.OwnedSessions;
import io.compactor.records.Context;
import io.compactor.session.MemorySessions;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RunRecallTest {
    private final SessionClient sessions =
            new OwnedSessions(new MemorySessions(SessionSettings.DEFAULT, () -> 1), null);
    private final RunRecall recall = new RunRecall(Service.Observer.NONE);

    @Test
    void aRunReadsTheConversationThatAskedAndNeverAnotherRuns() {
        for (String id : List.of("main", "helper", "other")) {
            sessions.submit(id, "{\"system\":\"Be brief.\"}".getBytes(UTF_8), Duration.ofSeconds(5))
                    .join();
        }
        recall.forwarded("b", "other", 1, 1);
        assertThat(sessionOf("a")).isEmpty();
        recall.forwarded("a", "main", 1, 1);
        assertThat(sessionOf("a")).hasValue("main");

        recall.recalls("a", "main");
        recall.forwarded("a", "helper", 1, 1);
        recall.recalls("b", "other");

        assertThat(sessionOf("a")).hasValue("main");
    }

    private Optional<String> sessionOf(String run) {
        return recall.of(run, sessions).read(SessionQuery.state()).join().map(state -> ((Context) state).sessionId());
    }
}
