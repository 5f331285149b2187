package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.logs.play.Fit;
import io.compactor.records.Context;
import io.compactor.records.Durations;
import io.compactor.records.Policy;
import io.compactor.session.SessionSettings;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Plays a recording under several policies side by side, and scores each before every model call. Thread-safe. */
public final class Comparison {
    public static final String NO_COMPACTION = "no compaction";
    public static final String SLIDING_WINDOW = "sliding window";

    private static final JsonNode NEVER_COMPACT = Json.object().put("auto_compact", false);

    private final SessionSettings settings;
    private final Map<String, JsonNode> policies;
    private final Summarizer summarizer;
    private final long cacheMillis;

    /** {@code policies} are changes to the default policy, by the name of their row. */
    public Comparison(SessionSettings settings, Map<String, JsonNode> policies, Summarizer summarizer) {
        this(settings, policies, summarizer, null);
    }

    /** Nothing is cached after a pause of {@code cacheLifetime} between two calls. */
    @Internal
    public Comparison(
            SessionSettings settings,
            Map<String, JsonNode> policies,
            Summarizer summarizer,
            @Nullable Duration cacheLifetime) {
        this.settings = PricedDigest.addedTo(settings);
        this.policies = policies;
        this.summarizer = new PricedDigest(summarizer);
        this.cacheMillis = cacheLifetime == null ? Long.MAX_VALUE : cacheLifetime.toMillis();
    }

    /** What summaries would cost at each trigger. Compacting in pauses needs a cache that expires. */
    @Internal
    public static Map<String, JsonNode> pricedPolicies(@Nullable Duration cacheLifetime) {
        ObjectNode plain =
                method(PricedDigest.NAME).put("compact_by_cost", false).putNull("compact_when_idle");
        Map<String, JsonNode> policies = new LinkedHashMap<>();
        policies.put(PricedDigest.NAME, plain);
        policies.put("priced, by cost", plain.deepCopy().put("compact_by_cost", true));
        if (cacheLifetime != null) {
            policies.put(
                    "priced, when idle", plain.deepCopy().put("compact_when_idle", Durations.format(cacheLifetime)));
        }
        return policies;
    }

    /** The digest with and without its references, clearing and dropping; first the model's summary, if there is one. */
    public static Map<String, JsonNode> builtInPolicies(SessionSettings settings) {
        Map<String, JsonNode> policies = new LinkedHashMap<>();
        String configured = settings.defaults().summarizer();
        if (settings.summarizers().containsKey(configured)) {
            policies.put("summary", method(configured));
        }
        policies.put("digest", method(Policy.LOCAL));
        policies.put("digest, no references", method(Policy.LOCAL).put("reference_tokens", 0));
        policies.put("clear, then digest", method(Policy.LOCAL).put("clear_tool_outputs", true));
        policies.put("drop", method(Policy.DROP));
        return policies;
    }

    private static ObjectNode method(String summarizer) {
        return Json.object().put("summarizer", summarizer).put("clear_tool_outputs", false);
    }

    /** The scores by row, the two baselines first. Throws {@link io.compactor.logs.LogException}. */
    public Map<String, Score> score(Recording recording, Runnable progress) {
        PolicyRun whole = new PolicyRun(recording.sessionId(), settings, NEVER_COMPACT, summarizer);
        Map<String, PolicyRun> runs = new LinkedHashMap<>();
        policies.forEach(
                (name, policy) -> runs.put(name, new PolicyRun(recording.sessionId(), settings, policy, summarizer)));
        Scoring scoring = new Scoring(recording, whole, List.copyOf(runs.values()), cacheMillis);
        for (int i = 0; i < recording.steps().size(); i++) {
            Step step = recording.steps().get(i);
            scoring.scoreCallBefore(i, step.timeMillis());
            if (!step.is("compact")) {
                whole.play(step);
            }
            runs.values().forEach(run -> run.play(step));
            progress.run();
        }
        Map<String, Score> scores = new LinkedHashMap<>();
        scores.put(NO_COMPACTION, whole.scorer().score());
        scores.put(SLIDING_WINDOW, scoring.sliding.score());
        runs.forEach((name, run) -> scores.put(name, run.scorer().score()));
        return scores;
    }

    /** The state of one recording's comparison. */
    private static final class Scoring {
        private final Window.Meter meter = new Window.Meter();
        private final Scorer sliding = new Scorer();
        private final LookAhead ahead;
        private final PolicyRun whole;
        private final List<PolicyRun> runs;
        private final long cacheMillis;
        private long lastCallAt;
        private int droppedBefore;

        Scoring(Recording recording, PolicyRun whole, List<PolicyRun> runs, long cacheMillis) {
            this.cacheMillis = cacheMillis;
            this.ahead = new LookAhead(recording);
            this.whole = whole;
            this.runs = runs;
        }

        void scoreCallBefore(int step, long time) {
            if (ahead.responds(step)) {
                boolean expired = time - lastCallAt >= cacheMillis;
                lastCallAt = Math.max(lastCallAt, time);
                whole.context().ifPresent(context -> score(step, context, expired));
            }
        }

        private void score(int step, Context context, boolean cacheExpired) {
            Window history = meter.measure(context);
            long trigger = Policy.DEFAULT.with(context.policy()).triggerTokens();
            Scorer.ModelTurn call =
                    new Scorer.ModelTurn(ahead.needed(step, history), history.tokens() >= trigger, cacheExpired);
            whole.scorer().sent(history, history.tokens() <= context.limit(), call);

            Window truncated = history.truncated(context.limit());
            int dropped = history.pieces().size() - truncated.pieces().size();
            if (dropped > droppedBefore) {
                sliding.compacted();
            }
            droppedBefore = dropped;
            sliding.sent(truncated, truncated.tokens() <= context.limit(), call);

            for (PolicyRun run : runs) {
                run.context().ifPresent(own -> run.scorer().sent(meter.measure(own), Fit.holds(own), call));
            }
        }
    }
}
