package io.compactor.records;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What to send the model: the same document over HTTP and on {@code compacted-windows}.
 *
 * @param seqs parallel to {@code items}, with null for what the service wrote
 * @param href where to fetch a context that is too large for one record
 * @param cursor names all the items, for asking later for those that follow; null without items
 * @param itemsFrom the index in the whole context of the first of {@code items}; null without items
 */
public record Context(
        int schemaVersion,
        String sessionId,
        Format format,
        long version,
        long generation,
        long lastSeq,
        long headSeq,
        @Nullable String lastEventId,
        long tokens,
        long limit,
        Status status,
        @Nullable Problem problem,
        boolean compacting,
        @Nullable Checkpoint checkpoint,
        @Nullable String model,
        Map<String, String> metadata,
        JsonNode policy,
        String updatedAt,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable RawJson system,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable RawJson tools,
        @Nullable List<RawJson> items,
        @Nullable List<@Nullable Long> seqs,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String href,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String cursor,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Integer itemsFrom) {

    /** A context without a cursor. */
    public Context(
            int schemaVersion,
            String sessionId,
            Format format,
            long version,
            long generation,
            long lastSeq,
            long headSeq,
            @Nullable String lastEventId,
            long tokens,
            long limit,
            Status status,
            @Nullable Problem problem,
            boolean compacting,
            @Nullable Checkpoint checkpoint,
            @Nullable String model,
            Map<String, String> metadata,
            JsonNode policy,
            String updatedAt,
            @Nullable RawJson system,
            @Nullable RawJson tools,
            @Nullable List<RawJson> items,
            @Nullable List<@Nullable Long> seqs,
            @Nullable String href) {
        this(
                schemaVersion,
                sessionId,
                format,
                version,
                generation,
                lastSeq,
                headSeq,
                lastEventId,
                tokens,
                limit,
                status,
                problem,
                compacting,
                checkpoint,
                model,
                metadata,
                policy,
                updatedAt,
                system,
                tools,
                items,
                seqs,
                href,
                null,
                null);
    }

    /** The order is stored: add new statuses at the end. */
    public enum Status implements Named {
        OK,
        DEGRADED,
        OVER_LIMIT
    }

    /** Why the status is not {@code ok}. */
    public record Problem(String code, String message) {}

    /**
     * The change of the view that started a generation.
     *
     * @param summary all the prose that stands for the hidden items: the summary, then the digest of what it lacks
     * @param references the list of names as the model sees it; only in the list of checkpoints
     * @param workingState the rules, answers and plan, likewise
     */
    public record Checkpoint(
            long generation,
            Reason reason,
            Source source,
            long summarizedThrough,
            long hiddenThrough,
            long headSeq,
            long tokensBefore,
            long tokensAfter,
            String summary,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String references,

            String createdAt,
            @Nullable String requestId,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String workingState) {

        /** A checkpoint without working state. */
        public Checkpoint(
                long generation,
                Reason reason,
                Source source,
                long summarizedThrough,
                long hiddenThrough,
                long headSeq,
                long tokensBefore,
                long tokensAfter,
                String summary,
                @Nullable String references,
                String createdAt,
                @Nullable String requestId) {
            this(
                    generation,
                    reason,
                    source,
                    summarizedThrough,
                    hiddenThrough,
                    headSeq,
                    tokensBefore,
                    tokensAfter,
                    summary,
                    references,
                    createdAt,
                    requestId,
                    null);
        }
    }

    @Internal
    public Context atVersion(long other) {
        return new Context(
                schemaVersion,
                sessionId,
                format,
                other,
                generation,
                lastSeq,
                headSeq,
                lastEventId,
                tokens,
                limit,
                status,
                problem,
                compacting,
                checkpoint,
                model,
                metadata,
                policy,
                updatedAt,
                system,
                tools,
                items,
                seqs,
                href,
                cursor,
                itemsFrom);
    }

    /** This context as a list shows it, with no keys for the items. */
    @Internal
    public ObjectNode asRow() {
        return Json.MAPPER.<ObjectNode>valueToTree(this).without(List.of("items", "seqs", "cursor", "items_from"));
    }

    /** This context as a pointer to itself in the HTTP API. */
    public Context asLink() {
        return new Context(
                schemaVersion,
                sessionId,
                format,
                version,
                generation,
                lastSeq,
                headSeq,
                lastEventId,
                tokens,
                limit,
                status,
                problem,
                compacting,
                checkpoint,
                model,
                metadata,
                policy,
                updatedAt,
                null,
                null,
                null,
                null,
                Urls.ofSession(sessionId) + "/context");
    }
}
