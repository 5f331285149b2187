package io.compactor.records;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Usage;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one attempt: exactly one of {@code summary}, {@code compaction} and {@code failure}. The last five
 * fields are for cost accounting.
 *
 * @param compaction a provider's own compaction item for the request's {@code context}, bound to {@code model}
 * @param source {@code model} when absent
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
        @Nullable Map<String, String> metadata) {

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
                metadata);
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
                metadata);
    }
}
