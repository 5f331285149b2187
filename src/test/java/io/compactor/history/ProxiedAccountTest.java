package io.compactor.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.CompactionResult;
import io.compactor.summary.LocalSummarizer;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ProxiedAccountTest {
    private static JsonNode account(Rig rig, String id) {
        return rig.memory.read(id, state -> state.account(id)).orElseThrow();
    }

    @Test
    void eachRequestCountsOnceAndARetryDoesNot() {
        Rig rig = new Rig(Format.chat());
        List<JsonNode> history = new ArrayList<>(List.of(rig.user()));
        rig.loop("talk", history, 40);
        rig.send("talk", history);

        JsonNode account = account(rig, "talk");
        assertThat(account.get("calls").asInt()).isEqualTo(41);
        assertThat(account.get("lost_cache_tokens").asLong()).isPositive();
        assertThat(account.get("observed").asBoolean()).isFalse();
    }

    @Test
    void theFirstRequestAfterAPauseGoesOutCompactedAndLosesNoCache() {
        Rig rig = new Rig(Format.chat());
        Terms idle = new Terms("", "talk", Json.object().put("compact_when_idle", "5m"), Map.of(), "up", false, null);
        List<JsonNode> history = new ArrayList<>(List.of(rig.user()));
        Supplier<Prepared> send = () -> {
            history.addAll(rig.toolStep(history, 250));
            return rig.instances
                    .get(0)
                    .prepare(rig.sessions, rig.read(rig.body(history)), idle)
                    .join();
        };
        assertThat(Stream.generate(send).limit(14)).allMatch(prepared -> prepared.generation() == 0);

        rig.now += 300_000;
        rig.memory.tick();
        rig.summarize("talk");

        assertThat(rig.forwarded(send.get()).toString()).contains("Recap");
        assertThat(account(rig, "talk").get("lost_cache_tokens").asLong()).isZero();
    }

    @Test
    void observingTellsWhatWouldBeSavedAfterPayingForSummaries() {
        Rig real = new Rig(Format.chat());
        real.loop("talk", new ArrayList<>(List.of(real.user())), 60);

        Rig rig = new Rig(Format.chat());
        Terms observe = new Terms("", "talk", Json.object(), Map.of(), "up", true, null);
        List<JsonNode> history = new ArrayList<>(List.of(rig.user()));
        for (int i = 0; i <= 60; i++) {
            rig.instances
                    .get(0)
                    .prepare(rig.sessions, rig.read(rig.body(history)), observe)
                    .join();
            rig.memory.takeRequest("talk").ifPresent(request -> {
                CompactionResult digest =
                        new LocalSummarizer().summarize(request).join();
                rig.memory.answer("talk", digest);
            });
            history.addAll(rig.toolStep(history, 250));
        }

        JsonNode observed = account(rig, "talk");
        assertThat(observed.get("observed").asBoolean()).isTrue();
        for (String field : List.of("spared_tokens", "summary_input_tokens", "cost", "cost_without")) {
            assertThat(observed.get(field).asDouble())
                    .as(field)
                    .isPositive()
                    .isCloseTo(account(real, "talk").get(field).asDouble(), withinPercentage(25));
        }
    }
}
