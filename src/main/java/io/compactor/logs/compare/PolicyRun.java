package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.logs.Step;
import io.compactor.logs.play.Compactions;
import io.compactor.logs.play.LocalPlayer;
import io.compactor.records.Context;
import io.compactor.session.SessionSettings;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.Json;
import io.compactor.transcript.Usage;
import java.util.Optional;

/** One session under one policy, played as a live agent would play it. One thread. */
final class PolicyRun {
    private final LocalPlayer player;
    private final JsonNode overrides;
    private final Scorer scorer = new Scorer();
    private Compactions compactions = new Compactions();
    private Optional<Context> context = Optional.empty();

    /** {@code overrides} are fields of the policy that win over the defaults and over the log's own policy. */
    PolicyRun(String sessionId, SessionSettings settings, JsonNode overrides, Summarizer summarizer) {
        this.overrides = overrides;
        this.player = new LocalPlayer(
                sessionId,
                new SessionSettings(settings.defaults().with(overrides), settings.limits(), settings.summarizers()),
                request -> summarizer.summarize(request).thenApply(result -> {
                    scorer.summarized(Optional.ofNullable(result.usage()).orElse(Usage.NONE));
                    return result;
                }));
    }

    /**
     * Recorded usage is left out, because it would correct only the sessions that have not compacted yet. Each
     * response counts as written for the context before it, so that its thinking stays until the next compaction.
     */
    void play(Step step) {
        long generation = context.map(Context::generation).orElse(0L);
        ObjectNode event = step.editableEvent().put("generation", generation).without("usage");
        if (event.path("policy") instanceof ObjectNode own && overrides instanceof ObjectNode fields) {
            event.set("policy", own.deepCopy().setAll(fields));
        }
        player.submit(step, Json.bytes(event));
        context = player.context();
        if (context.isEmpty()) {
            compactions = new Compactions();
        }
        context.filter(now -> now.generation() != generation)
                .map(Context::checkpoint)
                .filter(compactions::add)
                .ifPresent(counted -> scorer.compacted());
    }

    Optional<Context> context() {
        return context;
    }

    Scorer scorer() {
        return scorer;
    }
}
