package io.compactor.resilience;

import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import io.compactor.resilience.verify.Evidence;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Forks sessions while they are written to, one fork at a time, each sent again until it is answered. */
final class Forks implements AutoCloseable {
    private static final long PAUSE_MILLIS = 4_000;

    private final Fleet fleet;
    private final Api api = new Api();
    private final Loops running = new Loops();
    private final Map<String, Evidence.Sent> made = new LinkedHashMap<>();

    Forks(Fleet fleet, Load load, long seed) {
        this.fleet = fleet;
        Random random = new Random(seed);
        running.start(() -> {
            while (running.goOnAfter(PAUSE_MILLIS)) {
                Evidence.Sent parent = load.anyOverHttp(random);
                if (parent.acknowledged() > 0) {
                    fork(parent, "fork-" + made.size(), random);
                }
            }
        });
    }

    private void fork(Evidence.Sent parent, String id, Random random) {
        String path = "/v1/sessions/" + parent.conversation().id() + "/fork";
        byte[] body = Json.bytes(Map.of("to", id, "event_id", id, "at", parent.acknowledged()));
        Patience.waitFor(id, fleet::check)
                .until(() -> api.post(fleet.anyPort(random), path, body, Duration.ofSeconds(10)), answer -> true);
        made.put(id, parent);
    }

    void check() {
        running.check();
    }

    List<Evidence.Fork> finish() {
        running.finish(fleet::check);
        int port = fleet.processors().get(0).port();
        List<Evidence.Fork> forks = new ArrayList<>();
        made.forEach((id, parent) -> {
            String path = "/v1/sessions/" + id;
            forks.add(Patience.waitFor(path, fleet::check)
                    .until(
                            () -> new Evidence.Fork(
                                    parent,
                                    api.get(port, path + "/context"),
                                    api.all(port, path + "/items", "seq"),
                                    api.all(port, path + "/checkpoints", "generation")),
                            fork -> true));
        });
        return forks;
    }

    @Override
    public void close() {
        running.close();
    }
}
