package io.compactor.records;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Usage;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one attempt: exactly one of {@code summary}, {@code compaction} and {@code failure}. The fields from
 * {@code model} to {@code metadata} are for cost accounting.
 *
 * @param compaction a provider's own compaction item for the request's {@code context}, bound to {@code model}
 * @param source {@code model} when absent
 * @param fallbackFor how the session's own summarizer failed, if its fallback wrote this answer
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record CompactionResult(
        int schemaVersion,
        @Nullable String sessionId,
        String requestId,
        int attempt,
        @Nullable String summary,
        @Nullable RawJson compaction,
        @Nullable Failure failure,
        @Nullable Source source,
        @Nullable String model,
        @Nullable Usage usage,
        @Nullable String startedAt,
        @Nullable String finishedAt,
        @Nullable Map<String, String> metadata,
        @Nullable Failure fallbackFor) {

    public CompactionResult(
            int schemaVersion,
            @Nullable String sessionId,
            String requestId,
            int attempt,
            @Nullable String summary,
            @Nullable RawJson compaction,
            @Nullable Failure failure,
            @Nullable Source source,
            @Nullable String model,
            @Nullable Usage usage,
            @Nullable String startedAt,
            @Nullable String finishedAt,
            @Nullable Map<String, String> metadata) {
        this(
                schemaVersion,
                sessionId,
                requestId,
                attempt,
                summary,
                compaction,
                failure,
                source,
                model,
                usage,
                startedAt,
                finishedAt,
                metadata,
                null);
    }

    /** Reads what any worker wrote. Throws {@link Refusal}. */
    public static CompactionResult read(byte[] value) {
        byte[] json = EventReader.json(value);
        try {
            JsonNode tree = Json.MAPPER.readTree(json);
            Fields in = new Fields(tree, Refusal.Code.INVALID_RESULT);
            if (in.whole("schema_version", 1, Long.MAX_VALUE).orElse(1L) > EventReader.SCHEMA_VERSION) {
                throw in.wrong(
                        "schema_version", EventReader.SCHEMA_VERSION + "; this service is older than the result");
            }
            if (in.text("request_id", 256).isEmpty()
                    || in.count("attempt", 1, Integer.MAX_VALUE).isEmpty()) {
                throw new Refusal(
                        Refusal.Code.INVALID_RESULT, "a result needs its request's `request_id` and `attempt`");
            }
            if (Stream.of("summary", "compaction", "failure")
                            .filter(tree::hasNonNull)
                            .count()
                    != 1) {
                throw new Refusal(
                        Refusal.Code.INVALID_RESULT, "a result has one of `summary`, `compaction` and `failure`");
            }
            if (tree.hasNonNull("failure") && !tree.path("failure").path("type").isTextual()) {
                throw in.wrong("failure", "an object with a `type`");
            }
            in.text("model", 256);
            return Json.read(json, CompactionResult.class);
        } catch (JsonMappingException e) {
            String field = e.getPath().isEmpty()
                    ? ""
                    : String.valueOf(e.getPath().get(0).getFieldName());
            throw new Refusal(Refusal.Code.INVALID_RESULT, "the result has a wrong value in " + Refusal.quoted(field));
        } catch (IOException | NumberFormatException e) {
            throw new Refusal(Refusal.Code.INVALID_RESULT, "the result is not valid JSON");
        }
    }

    public static CompactionResult summary(CompactionRequest request, String text, Source source) {
        return to(request, text, null, null, source);
    }

    public static CompactionResult compaction(CompactionRequest request, RawJson item) {
        return to(request, null, item, null, Source.PROVIDER);
    }

    public static CompactionResult failed(CompactionRequest request, Failure failure) {
        return to(request, null, null, failure, null);
    }

    private static CompactionResult to(
            CompactionRequest request,
            @Nullable String summary,
            @Nullable RawJson compaction,
            @Nullable Failure failure,
            @Nullable Source source) {
        return new CompactionResult(
                EventReader.SCHEMA_VERSION,
                request.sessionId(),
                request.requestId(),
                request.attempt(),
                summary,
                compaction,
                failure,
                source,
                null,
                null,
                null,
                null,
                request.metadata());
    }

    public CompactionResult withCost(@Nullable String calledModel, @Nullable Usage used) {
        return new CompactionResult(
                schemaVersion,
                sessionId,
                requestId,
                attempt,
                summary,
                compaction,
                failure,
                source,
                calledModel,
                used,
                startedAt,
                finishedAt,
                metadata,
                fallbackFor);
    }

    public CompactionResult withTimes(Instant started, Instant finished) {
        return new CompactionResult(
                schemaVersion,
                sessionId,
                requestId,
                attempt,
                summary,
                compaction,
                failure,
                source,
                model,
                usage,
                started.toString(),
                finished.toString(),
                metadata,
                fallbackFor);
    }

    @Internal
    public CompactionResult asFallbackFor(Failure cause) {
        return new CompactionResult(
                schemaVersion,
                sessionId,
                requestId,
                attempt,
                summary,
                compaction,
                failure,
                source,
                model,
                usage,
                startedAt,
                finishedAt,
                metadata,
                cause);
    }
}
