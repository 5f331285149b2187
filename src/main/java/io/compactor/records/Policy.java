package io.compactor.records;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.cost.Rates;
import io.compactor.records.cost.Spending;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * When and how one session is compacted. A null budget follows the window, so it moves when the window does; the
 * methods without {@code given} in their name return what is in force.
 */
public record Policy(
        int contextWindow,
        @Nullable Integer givenReservedOutputTokens,
        int overheadTokens,
        int triggerPercent,
        int targetPercent,
        int emergencyPercent,
        @Nullable Integer compactThreshold,
        int minReclaimPercent,
        int minTurnsBetween,
        @Nullable Integer givenKeepRecentTokens,
        @Nullable Integer givenKeepUserTokens,
        @Nullable Integer givenSummaryMaxTokens,
        @Nullable Integer givenReferenceTokens,
        boolean autoCompact,
        boolean clearToolOutputs,
        List<String> keepToolOutputs,
        boolean keepsStaleThinking,
        String summarizer,
        @Nullable String summaryInstructions,
        @Nullable Integer maxCallsPerHour,
        @Nullable Duration publishWhenIdle,
        @Nullable Duration expireWhenIdle,
        boolean alternateRoles,
        @Nullable Integer givenWorkingStateTokens,
        List<String> planTools,
        List<String> questionTools,
        @Internal Spending spending) {

    public static final String DEFAULT_SUMMARIZER = "default";
    /** The built-in summarizer that writes a digest. */
    public static final String LOCAL = "local";
    /** The built-in way to compact with no summary at all. */
    public static final String DROP = "drop";

    public static final Policy DEFAULT = read(Json.object());

    static final int LONGEST_INSTRUCTIONS = 8_000;

    @Internal
    public static final int MOST_TOKENS = 100_000_000;

    private static final List<String> FIELDS = fieldNames();

    /** A policy with the fields of 0.1.0, and defaults for the others. */
    public Policy(
            int contextWindow,
            @Nullable Integer givenReservedOutputTokens,
            int overheadTokens,
            int triggerPercent,
            int targetPercent,
            int emergencyPercent,
            @Nullable Integer compactThreshold,
            int minReclaimPercent,
            int minTurnsBetween,
            @Nullable Integer givenKeepRecentTokens,
            @Nullable Integer givenKeepUserTokens,
            @Nullable Integer givenSummaryMaxTokens,
            @Nullable Integer givenReferenceTokens,
            boolean autoCompact,
            boolean clearToolOutputs,
            List<String> keepToolOutputs,
            boolean keepsStaleThinking,
            String summarizer,
            @Nullable String summaryInstructions,
            @Nullable Integer maxCallsPerHour,
            @Nullable Duration publishWhenIdle,
            @Nullable Duration expireWhenIdle) {
        this(
                contextWindow,
                givenReservedOutputTokens,
                overheadTokens,
                triggerPercent,
                targetPercent,
                emergencyPercent,
                compactThreshold,
                minReclaimPercent,
                minTurnsBetween,
                givenKeepRecentTokens,
                givenKeepUserTokens,
                givenSummaryMaxTokens,
                givenReferenceTokens,
                autoCompact,
                clearToolOutputs,
                keepToolOutputs,
                keepsStaleThinking,
                summarizer,
                summaryInstructions,
                maxCallsPerHour,
                publishWhenIdle,
                expireWhenIdle,
                false,
                null,
                List.of(),
                List.of(),
                Spending.DEFAULT);
    }

    /** This policy with some fields changed; null puts a field back to its built-in default. Throws {@link Refusal}. */
    public Policy with(JsonNode changes) {
        if (!(changes instanceof ObjectNode fields)) {
            throw new Refusal(Refusal.Code.INVALID_POLICY, "`policy` must be an object");
        }
        new Fields(fields, Refusal.Code.INVALID_POLICY).allowOnly(FIELDS, "a policy");
        Policy changed = read(given().setAll(fields));
        changed.check();
        return changed;
    }

    public int reservedOutputTokens() {
        return givenReservedOutputTokens != null ? givenReservedOutputTokens : Math.min(16_384, contextWindow / 8);
    }

    /** The most tokens that a context may have. */
    public int limit() {
        return contextWindow - reservedOutputTokens();
    }

    public int triggerTokens() {
        return compactThreshold != null ? compactThreshold : percentOf(limit(), triggerPercent);
    }

    public int emergencyTokens() {
        return percentOf(limit(), emergencyPercent);
    }

    public int targetTokens() {
        return percentOf(scaledLimit(), targetPercent);
    }

    public int minReclaimTokens() {
        return percentOf(scaledLimit(), minReclaimPercent);
    }

    public int keepRecentTokens() {
        return budget(givenKeepRecentTokens, 20_000, 15);
    }

    public int keepUserTokens() {
        return budget(givenKeepUserTokens, 20_000, 6);
    }

    public int summaryMaxTokens() {
        return budget(givenSummaryMaxTokens, 8_000, 8);
    }

    public int referenceTokens() {
        return budget(givenReferenceTokens, 4_000, 6);
    }

    /** What a list without a given budget may grow to, where the other budgets are not used up. */
    @Internal
    public int mostReferenceTokens() {
        return budget(givenReferenceTokens, 4_000, 20);
    }

    /** What it claims even where they are, since a small window has as many names to keep as a large one. */
    @Internal
    public int assuredReferenceTokens() {
        return budget(givenReferenceTokens, 4_000, 12);
    }

    public int workingStateTokens() {
        return budget(givenWorkingStateTokens, 20_000, 15);
    }

    /** Every field with the value that is in force, as a context shows it. */
    public ObjectNode effective() {
        return given().put("reserved_output_tokens", reservedOutputTokens())
                .put("keep_recent_tokens", keepRecentTokens())
                .put("keep_user_tokens", keepUserTokens())
                .put("summary_max_tokens", summaryMaxTokens())
                .put("reference_tokens", referenceTokens())
                .put("working_state_tokens", workingStateTokens());
    }

    /** Every field as it was set, with null for a budget that follows the window. */
    public ObjectNode given() {
        ObjectNode json = Json.object()
                .put("context_window", contextWindow)
                .put("reserved_output_tokens", givenReservedOutputTokens)
                .put("overhead_tokens", overheadTokens)
                .put("trigger_percent", triggerPercent)
                .put("target_percent", targetPercent)
                .put("emergency_percent", emergencyPercent)
                .put("compact_threshold", compactThreshold)
                .put("min_reclaim_percent", minReclaimPercent)
                .put("min_turns_between", minTurnsBetween)
                .put("keep_recent_tokens", givenKeepRecentTokens)
                .put("keep_user_tokens", givenKeepUserTokens)
                .put("summary_max_tokens", givenSummaryMaxTokens)
                .put("reference_tokens", givenReferenceTokens)
                .put("working_state_tokens", givenWorkingStateTokens)
                .put("auto_compact", autoCompact)
                .put("clear_tool_outputs", clearToolOutputs);
        keepToolOutputs.forEach(json.putArray("keep_tool_outputs")::add);
        planTools.forEach(json.putArray("plan_tools")::add);
        questionTools.forEach(json.putArray("question_tools")::add);
        Duration idle = spending.compactWhenIdle();
        Rates summarizerPrices = spending.givenSummarizerPrices();
        return json.put("stale_thinking", keepsStaleThinking ? "keep" : "drop")
                .put("alternate_roles", alternateRoles)
                .put("summarizer", summarizer)
                .put("summary_instructions", summaryInstructions)
                .put("max_calls_per_hour", maxCallsPerHour)
                .put("summary_clip_tokens", spending.clipTokens())
                .put("compact_when_idle", idle == null ? null : Durations.format(idle))
                .put("compact_by_cost", spending.compactByCost())
                .<ObjectNode>set("prices", spending.prices().json())
                .<ObjectNode>set("summarizer_prices", summarizerPrices == null ? null : summarizerPrices.json())
                .put("publish_when_idle", publishWhenIdle == null ? null : Durations.format(publishWhenIdle))
                .put("expire_when_idle", expireWhenIdle == null ? null : Durations.format(expireWhenIdle));
    }

    private static List<String> fieldNames() {
        List<String> names = new ArrayList<>();
        DEFAULT.given().fieldNames().forEachRemaining(names::add);
        return List.copyOf(names);
    }

    /** The policy with these fields, of which unknown ones are passed over. Throws {@link Refusal}. */
    @Internal
    public static Policy read(JsonNode json) {
        Fields in = new Fields(json, Refusal.Code.INVALID_POLICY);
        String staleThinking = in.value("stale_thinking").map(JsonNode::asText).orElse("drop");
        if (!staleThinking.equals("drop") && !staleThinking.equals("keep")) {
            throw in.wrong("stale_thinking", "drop or keep");
        }
        return new Policy(
                in.count("context_window", 500, MOST_TOKENS).orElse(200_000),
                in.count("reserved_output_tokens", 0, MOST_TOKENS).orElse(null),
                in.count("overhead_tokens", 0, MOST_TOKENS).orElse(0),
                in.count("trigger_percent", 1, 100).orElse(75),
                in.count("target_percent", 1, 100).orElse(35),
                in.count("emergency_percent", 1, 100).orElse(95),
                in.count("compact_threshold", 100, MOST_TOKENS).orElse(null),
                in.count("min_reclaim_percent", 0, 100).orElse(5),
                in.count("min_turns_between", 0, 1_000_000).orElse(3),
                in.count("keep_recent_tokens", 0, MOST_TOKENS).orElse(null),
                in.count("keep_user_tokens", 0, MOST_TOKENS).orElse(null),
                in.count("summary_max_tokens", 16, MOST_TOKENS).orElse(null),
                in.count("reference_tokens", 0, MOST_TOKENS).orElse(null),
                in.flag("auto_compact").orElse(true),
                in.flag("clear_tool_outputs").orElse(false),
                in.names("keep_tool_outputs", 64, 64).orElse(List.of()),
                staleThinking.equals("keep"),
                in.text("summarizer", 128).orElse(DEFAULT_SUMMARIZER),
                in.prose("summary_instructions", LONGEST_INSTRUCTIONS).orElse(null),
                in.count("max_calls_per_hour", 1, 1_000).orElse(null),
                in.duration("publish_when_idle").orElse(null),
                in.duration("expire_when_idle").orElse(null),
                in.flag("alternate_roles").orElse(false),
                in.count("working_state_tokens", 0, MOST_TOKENS).orElse(null),
                in.names("plan_tools", 64, 64).orElse(List.of()),
                in.names("question_tools", 64, 64).orElse(List.of()),
                new Spending(
                        in.count("summary_clip_tokens", 0, MOST_TOKENS).orElse(Spending.DEFAULT.clipTokens()),
                        in.duration("compact_when_idle").orElse(null),
                        in.flag("compact_by_cost").orElse(false),
                        in.prices("prices").orElse(Spending.DEFAULT.prices()),
                        in.prices("summarizer_prices").orElse(null)));
    }

    private void check() {
        require(limit() > 0, "`reserved_output_tokens` must be less than `context_window`");
        require(overheadTokens < limit(), "`overhead_tokens` must be less than the limit, " + limit());
        require(targetPercent < triggerPercent, "`target_percent` must be less than `trigger_percent`");
        require(triggerPercent <= emergencyPercent, "`trigger_percent` must be at most `emergency_percent`");
        require(minReclaimPercent < emergencyPercent, "`min_reclaim_percent` must be less than `emergency_percent`");
        require(
                triggerTokens() <= emergencyTokens(),
                "`compact_threshold` must be at most the emergency level, " + emergencyTokens());
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new Refusal(Refusal.Code.INVALID_POLICY, otherwise);
        }
    }

    /** The limit under which {@code compact_threshold} would be the usual trigger. */
    private int scaledLimit() {
        return compactThreshold == null ? limit() : (int) Math.min(limit(), compactThreshold * 100L / triggerPercent);
    }

    private int budget(@Nullable Integer given, int most, int percent) {
        return given != null ? given : Math.min(most, percentOf(scaledLimit(), percent));
    }

    private static int percentOf(int tokens, int percent) {
        return (int) ((long) tokens * percent / 100);
    }
}
