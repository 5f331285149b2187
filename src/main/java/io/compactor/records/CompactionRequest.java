package io.compactor.records;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a worker needs for one summary. Every attempt of a request has the same id and range.
 *
 * @param attempt counts from 1
 * @param model the model that the session runs on, if it has said
 * @param items the native items of {@code range}, clipped where one alone is too large for a round. Instructions
 *     that stay in the context are left out, and come first in a later request once they no longer stay
 * @param seqs parallel to {@code items}
 * @param previousSummary covers what came before {@code range}; the answer replaces it
 * @param task the user request that the first items work on, if it lies before {@code range}
 * @param endsMidTurn whether work on the last user request goes on after {@code range}
 * @param maxTokens a longer summary is a failure
 * @param targetTokens the length to ask for; lower after a bad answer
 * @param instructions what the summary should attend to
 * @param context only for summarizers that send native items, and only while that prefix exists and fits
 * @param cutOffs how many answers to this request the output cap has cut off, if any; the next needs a higher cap
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
// What a worker needs to queue a request comes before the bulk of it.
@JsonPropertyOrder({"schemaVersion", "sessionId", "incarnation", "requestId", "attempt", "summarizer", "targetTokens"})
public record CompactionRequest(
        int schemaVersion,
        String sessionId,
        long incarnation,
        String requestId,
        int attempt,
        Kind kind,
        Range range,
        Format format,
        @Nullable String model,
        String summarizer,
        List<RawJson> items,
        List<Long> seqs,
        @Nullable String previousSummary,
        @Nullable String task,
        boolean endsMidTurn,
        int maxTokens,
        int targetTokens,
        @Nullable String instructions,
        @Nullable Prefix context,
        Map<String, String> metadata,
        String createdAt,
        @Nullable Integer cutOffs) {

    public CompactionRequest(
            int schemaVersion,
            String sessionId,
            long incarnation,
            String requestId,
            int attempt,
            Kind kind,
            Range range,
            Format format,
            @Nullable String model,
            String summarizer,
            List<RawJson> items,
            List<Long> seqs,
            @Nullable String previousSummary,
            @Nullable String task,
            boolean endsMidTurn,
            int maxTokens,
            int targetTokens,
            @Nullable String instructions,
            @Nullable Prefix context,
            Map<String, String> metadata,
            String createdAt) {
        this(
                schemaVersion,
                sessionId,
                incarnation,
                requestId,
                attempt,
                kind,
                range,
                format,
                model,
                summarizer,
                items,
                seqs,
                previousSummary,
                task,
                endsMidTurn,
                maxTokens,
                targetTokens,
                instructions,
                context,
                metadata,
                createdAt,
                null);
    }

    /** The order is stored: add new kinds at the end. */
    public enum Kind implements Named {
        /** The oldest part of the conversation, which is about to be hidden or already is. */
        HISTORY,
        /** A branch that a rewind left. */
        BRANCH
    }

    /** The first and the last seq. */
    public record Range(long from, long to) {}

    /**
     * The start of the session's context, exactly as the agent gets it, with every call answered.
     *
     * @param through the last seq in it
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Prefix(@Nullable RawJson system, @Nullable RawJson tools, List<RawJson> items, long through) {}
}
