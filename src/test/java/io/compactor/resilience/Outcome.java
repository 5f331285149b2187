package io.compactor.resilience;

import static io.compactor.resilience.fleet.Patience.waitFor;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import io.compactor.resilience.verify.Evidence;
import io.compactor.resilience.verify.Verifier;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** What a load has left in the topics and in each of its sessions. */
record Outcome(Records records, List<Evidence> sessions) {
    private static final Api API = new Api();

    /** Ends the load, and waits until its sessions have settled. */
    static Outcome of(Fleet fleet, Load load) throws IOException {
        List<Evidence.Sent> sent = load.finish();
        Instant deadline = Instant.now().plus(Patience.LIMIT);
        sent.forEach(session -> awaitSettled(fleet, session, deadline));
        waitFor("every commit to be readable", fleet::check).until(fleet.cluster()::hasNoOpenOutput);

        Records records = new Records(fleet.client());
        List<Evidence> sessions = new ArrayList<>();
        for (Evidence.Sent session : sent) {
            sessions.add(waitFor("the final state", fleet::check)
                    .until(() -> gather(fleet, records, session), evidence -> true));
        }
        return new Outcome(records, sessions);
    }

    List<Verifier.Finding> findings() {
        return sessions.stream()
                .map(Verifier::findings)
                .flatMap(List::stream)
                .limit(50)
                .toList();
    }

    /** One that never settles is left for the verifier, which can say what it lacks. */
    private static void awaitSettled(Fleet fleet, Evidence.Sent sent, Instant deadline) {
        waitFor(path(sent) + " to settle", fleet::check)
                .atMost(Patience.LIMIT.multipliedBy(2))
                .until(() -> {
                    JsonNode state = API.get(fleet.processors().get(0).port(), path(sent));
                    return Instant.now().isAfter(deadline)
                            || (state.get("last_seq").asInt() >= sent.acknowledged()
                                    && !state.get("compacting").asBoolean());
                });
    }

    private static Evidence gather(Fleet fleet, Records records, Evidence.Sent sent)
            throws IOException, InterruptedException {
        int port = fleet.processors().get(0).port();
        return records.about(
                sent,
                API.get(port, path(sent) + "/context"),
                API.all(port, path(sent) + "/items", "seq"),
                API.all(port, path(sent) + "/checkpoints", "generation"));
    }

    private static String path(Evidence.Sent sent) {
        return "/v1/sessions/" + sent.conversation().id();
    }
}
