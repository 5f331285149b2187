package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.logs.play.Fit;
import io.compactor.records.Context;
import io.compactor.records.Policy;
import io.compactor.session.SessionSettings;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Plays a recording under several policies side by side, and scores each before every model call. Thread-safe. */
public final class Comparison {
    public static final String NO_COMPACTION = "no compaction";
    public static final String SLIDING_WINDOW = "sliding window";

    private static final JsonNode NEVER_COMPACT = Json.object().put("auto_compact", false);

    private final SessionSettings settings;
    private final Map<String, JsonNode> policies;
    private final Summarizer summarizer;

    /** {@code policies} are changes to the default policy, by the name of their row. */
    public Comparison(SessionSettings settings, Map<String, JsonNode> policies, Summarizer summarizer) {
        this.settings = settings;
        this.policies = policies;
        this.summarizer = summarizer;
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
        Scoring scoring = new Scoring(recording, whole, List.copyOf(runs.values()));
        for (int i = 0; i < recording.steps().size(); i++) {
            scoring.scoreCallBefore(i);
            Step step = recording.steps().get(i);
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
        private int droppedBefore;

        Scoring(Recording recording, PolicyRun whole, List<PolicyRun> runs) {
            this.ahead = new LookAhead(recording);
            this.whole = whole;
            this.runs = runs;
        }

        void scoreCallBefore(int step) {
            if (ahead.responds(step)) {
                whole.context().ifPresent(context -> score(step, context));
            }
        }

        private void score(int step, Context context) {
            Window history = meter.measure(context);
            long trigger = Policy.DEFAULT.with(context.policy()).triggerTokens();
            Scorer.ModelTurn call = new Scorer.ModelTurn(ahead.needed(step, history), history.tokens() >= trigger);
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
