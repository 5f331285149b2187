package io.compactor.resilience;

import static io.compactor.resilience.fleet.Patience.waitFor;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.fleet.Child;
import io.compactor.resilience.fleet.Fleet;
import io.compactor.resilience.fleet.Patience;
import io.compactor.testing.Needs;
import io.compactor.testing.TestKafka;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Upgrades two instances of the last release under load, one at a time, and then tries to go back. */
class UpgradeIT {
    private static final Path LOGS = Path.of("target/upgrade");
    /** Sessions that this release would show differently, if their generation began under it. */
    private static final Map<String, String> IDLE = Map.of("stray-audio", """
            {"event_id": "first", "format": "chat", "items": [{"role": "user", "content": "Listen."},
              {"role": "tool", "tool_call_id": "gone", "content": [
                {"type": "audio_url", "audio_url": {"url": "https://example.org/a.wav"}}]},
              {"role": "assistant", "content": "Heard."}]}
            """, "lost-document", """
            {"event_id": "first", "format": "anthropic", "items": [{"role": "user", "content": "Cite it."},
              {"role": "assistant", "content": [
                {"type": "text", "text": "So it says.", "citations": [{"type": "char_location", "document_index": 0}]}]}]}
            """);

    private static final String NEXT_TURN = """
            {"event_id": "next", "items": [{"role": "user", "content": "Go on."}]}
            """;

    private final Api api = new Api();

    @Test
    void noEventIsLostOrRefusedAndNoPrefixChanges(@TempDir Path data) throws Exception {
        Path release = Needs.lastRelease();
        Utils.delete(LOGS.toFile());
        Files.createDirectories(LOGS);
        try (Fleet fleet = new Fleet(data, LOGS, 1, "-Xshare:auto")) {
            fleet.startInstances(release, 2);
            Map<String, JsonNode> before = new HashMap<>();
            IDLE.forEach((id, event) -> before.put(id, post(fleet, id, event)));
            try (Load load = new Load(fleet, 1, 400)) {
                waitFor("the release to compact", fleet::check).until(() -> mostHaveCheckpoints(fleet));
                for (Child instance : fleet.processors()) {
                    fleet.replace(instance, Child.JAR);
                    awaitProgress(fleet, load);
                }
                goBackAndForwardAgain(fleet, release);
                awaitProgress(fleet, load);

                assertThat(Outcome.of(fleet, load).findings())
                        .as("findings; the logs are in %s", LOGS)
                        .isEmpty();
            }
            before.forEach((id, context) -> {
                JsonNode after = post(fleet, id, NEXT_TURN);
                assertThat(after.get("generation")).isEqualTo(context.get("generation"));
                assertThat(after.get("items"))
                        .hasSize(context.get("items").size() + 1)
                        .startsWith(context.get("items").valueStream().toArray(JsonNode[]::new));
            });
            assertThat(TestKafka.readAll(fleet.client(), "rejected-events")).isEmpty();
        }
    }

    /** The release is left alone with partitions that this one has written, while events arrive for them. */
    private static void goBackAndForwardAgain(Fleet fleet, Path release) throws Exception {
        List<Child> instances = fleet.processors();
        fleet.remove(instances.get(0));
        Child old = fleet.replace(instances.get(1), release);
        old.mayEnd();

        assertThat(old.awaitExit()).isNotZero();
        assertThat(Files.readString(LOGS.resolve(old.name() + ".log")))
                .contains("run the release that wrote it, or a later one");

        fleet.replace(old, Child.JAR);
    }

    private boolean mostHaveCheckpoints(Fleet fleet) throws Exception {
        JsonNode sessions = api.get(fleet.processors().get(0).port(), "/v1/sessions?limit=100");
        return sessions.get("data")
                        .valueStream()
                        .filter(session -> session.path("generation").asInt() > 0)
                        .count()
                > 2 * Fleet.PARTITIONS;
    }

    private static void awaitProgress(Fleet fleet, Load load) {
        fleet.awaitWhole();
        BooleanSupplier progress = load.progress();
        waitFor("every session to take an event", () -> {
                    fleet.check();
                    load.check();
                })
                .until(progress::getAsBoolean);
    }

    private JsonNode post(Fleet fleet, String id, String event) {
        String path = "/v1/sessions/" + id + "/events?return=context";
        return waitFor("an answer for " + id, fleet::check)
                .until(
                        () -> api.post(fleet.processors().get(0).port(), path, event.getBytes(UTF_8), Patience.LIMIT),
                        answer -> true);
    }
}
