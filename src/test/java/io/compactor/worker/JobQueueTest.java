package io.compactor.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.tenant.TenantSettings;
import io.compactor.records.tenant.Tenants;
import io.compactor.worker.PartitionProgress.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JobQueueTest {
    private final JobQueue queue = new JobQueue(
            WorkerSettings.of(20, null, null, null, null), new Tenants(Map.of("a/", new TenantSettings(null, null))));
    private final List<Job> started = new ArrayList<>();

    @Test
    void oneTenantsBacklogTakesNeitherTheOthersRoomNorTheirTurn() {
        for (int i = 1; i <= 100; i++) {
            add("a/" + i);
        }
        start(2);
        add("b/1");
        add("b/2");

        for (int finished = 0; finished < 4; finished++) {
            queue.finished(started.get(finished));
            start(2);
        }

        assertThat(started)
                .map(job -> job.envelope.sessionId())
                .containsExactly("a/1", "a/2", "b/1", "a/3", "b/2", "a/4");
        assertThat(queue.waiting()).isEqualTo(96);
    }

    @Test
    void tenantsAlternateWhereOnlyOneCallFits() {
        List.of("a/1", "a/2", "b/1", "b/2").forEach(this::add);

        for (int finished = 0; finished < 4; finished++) {
            start(1);
            queue.finished(started.get(finished));
        }

        assertThat(String.join(
                        "",
                        started.stream()
                                .map(job -> job.envelope.sessionId().substring(0, 1))
                                .toList()))
                .isIn("abab", "baba");
    }

    private void add(String session) {
        Job job = new Job(new Envelope(1, session, 0, "r", 1, "default", 100), null, new Span(0, 0), 10, null);
        queue.of(job).add(job, new byte[10]);
    }

    private void start(int capacity) {
        queue.start(capacity, (job, value) -> started.add(job));
    }
}
