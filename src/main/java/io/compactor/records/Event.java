package io.compactor.records;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Usage;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One value of {@code conversation-events}, checked as far as that is possible without its session.
 *
 * @param trees the parsed {@code items}, so that nobody parses them again
 * @param policy the fields to change
 * @param instructions of a {@code compact}
 * @param seqs of a {@code pin} or {@code unpin}
 * @param to the target of a {@code rewind}
 */
public record Event(
        Type type,
        @Nullable String eventId,
        @Nullable Long ifVersion,
        boolean create,
        Map<String, String> metadata,
        @Nullable Format format,
        List<RawJson> items,
        List<JsonNode> trees,
        Usage usage,
        @Nullable Long generation,
        @Nullable String model,
        @Nullable RawJson system,
        @Nullable RawJson tools,
        @Nullable Boolean pin,
        @Nullable JsonNode policy,
        boolean publish,
        @Nullable String instructions,
        List<Long> seqs,
        long to,
        boolean summarize,
        @Internal @Nullable JsonNode usageAsSent) {
    public Event(
            Type type,
            @Nullable String eventId,
            @Nullable Long ifVersion,
            boolean create,
            Map<String, String> metadata,
            @Nullable Format format,
            List<RawJson> items,
            List<JsonNode> trees,
            Usage usage,
            @Nullable Long generation,
            @Nullable String model,
            @Nullable RawJson system,
            @Nullable RawJson tools,
            @Nullable Boolean pin,
            @Nullable JsonNode policy,
            boolean publish,
            @Nullable String instructions,
            List<Long> seqs,
            long to,
            boolean summarize) {
        this(
                type,
                eventId,
                ifVersion,
                create,
                metadata,
                format,
                items,
                trees,
                usage,
                generation,
                model,
                system,
                tools,
                pin,
                policy,
                publish,
                instructions,
                seqs,
                to,
                summarize,
                null);
    }

    /** The order is stored: add new types at the end. */
    public enum Type implements Named {
        APPEND,
        COMPACT,
        PIN,
        UNPIN,
        REWIND,
        DELETE
    }

    /** Whether it may bring a session into being. */
    public boolean creates() {
        return create && type != Type.DELETE && (!items.isEmpty() || system != null || tools != null || policy != null);
    }
}
