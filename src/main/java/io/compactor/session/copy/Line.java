package io.compactor.session.copy;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One line of an export. An {@code append} event is one too. {@code export.schema.json} describes the fields. */
@Internal
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties({"schema_version", "session_id", "timestamp", "usage", "generation", "publish"})
public record Line(
        @Nullable String type,
        @Nullable Integer export,
        @Nullable Format format,
        @Nullable JsonNode policy,
        @Nullable JsonNode metadata,
        @Nullable String model,
        @Nullable Measure measure,
        @Nullable RawJson system,
        @Nullable RawJson tools,
        @Nullable Cut checkpoint,
        @Nullable Long seq,
        @Nullable String eventId,
        @Nullable Boolean pin,
        @Nullable Boolean stale,
        @Nullable List<RawJson> items,
        @Nullable Boolean end) {
    public static final int VERSION = 1;

    public static final Line END =
            new Line(null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, true);

    public static Line first(
            Format format,
            @Nullable JsonNode policy,
            @Nullable JsonNode metadata,
            @Nullable String model,
            @Nullable Measure measure) {
        return new Line(
                null, VERSION, format, policy, metadata, model, measure, null, null, null, null, null, null, null, null,
                null);
    }

    public static Line ofPrompt(@Nullable RawJson system, @Nullable RawJson tools) {
        return new Line(
                null, null, null, null, null, null, null, system, tools, null, null, null, null, null, null, null);
    }

    public static Line of(Cut checkpoint) {
        return new Line(
                null, null, null, null, null, null, null, null, null, checkpoint, null, null, null, null, null, null);
    }

    public static Line of(@Nullable Long seq, Run run, List<RawJson> items) {
        Boolean stale = run.stale() ? true : null;
        return new Line(
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                seq,
                run.eventId(),
                run.pin(),
                stale,
                items,
                null);
    }

    public static Line read(byte[] json) {
        return StrictJson.read(json, Line.class);
    }

    public List<RawJson> appended() {
        return items == null ? List.of() : items;
    }

    public Run run() {
        return new Run(eventId, pin, stale != null && stale);
    }

    /** What the items of one line share. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Run(@Nullable String eventId, @Nullable Boolean pin, boolean stale) {}

    /** What the provider's usage reports have taught. {@code tokens} is the size of the context at the end, or 0. */
    public record Measure(double ratio, double scale, long overheadTokens, long tokens) {}
}
