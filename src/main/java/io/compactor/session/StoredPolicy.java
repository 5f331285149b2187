package io.compactor.session;

import io.compactor.records.Policy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A policy in a session's header. Every field is stored, so that changed defaults reach new sessions only. */
final class StoredPolicy {
    private StoredPolicy() {}

    static void write(Policy policy, Encoder out) {
        out.number(policy.contextWindow())
                .optionalNumber(policy.givenReservedOutputTokens())
                .number(policy.overheadTokens())
                .number(policy.triggerPercent())
                .number(policy.targetPercent())
                .number(policy.emergencyPercent())
                .optionalNumber(policy.compactThreshold())
                .number(policy.minReclaimPercent())
                .number(policy.minTurnsBetween())
                .optionalNumber(policy.givenKeepRecentTokens())
                .optionalNumber(policy.givenKeepUserTokens())
                .optionalNumber(policy.givenSummaryMaxTokens())
                .optionalNumber(policy.givenReferenceTokens())
                .flag(policy.autoCompact())
                .flag(policy.clearToolOutputs())
                .texts(policy.keepToolOutputs())
                .flag(policy.keepsStaleThinking())
                .text(policy.summarizer())
                .optionalText(policy.summaryInstructions())
                .optionalNumber(policy.maxCallsPerHour())
                .optionalNumber(millis(policy.publishWhenIdle()))
                .optionalNumber(millis(policy.expireWhenIdle()));
    }

    static Policy read(Decoder in) {
        return new Policy(
                in.count(),
                in.optional(Decoder::count),
                in.count(),
                in.count(),
                in.count(),
                in.count(),
                in.optional(Decoder::count),
                in.count(),
                in.count(),
                in.optional(Decoder::count),
                in.optional(Decoder::count),
                in.optional(Decoder::count),
                in.optional(Decoder::count),
                in.flag(),
                in.flag(),
                in.list(Decoder::text),
                in.flag(),
                in.text(),
                in.optionalText(),
                in.optional(Decoder::count),
                in.optional(from -> Duration.ofMillis(from.number())),
                in.optional(from -> Duration.ofMillis(from.number())));
    }

    private static @Nullable Long millis(@Nullable Duration duration) {
        return duration == null ? null : duration.toMillis();
    }
}
