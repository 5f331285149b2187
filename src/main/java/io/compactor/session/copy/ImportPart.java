package io.compactor.session.copy;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.Internal;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The field {@code import} of an event of that type. The event's settings are applied first, then the checkpoint, then its
 * items. Its receipt's version is the number of parts that are done: a part that needs several commands is sent again.
 *
 * @param stage names one attempt, so that two never mix
 * @param number counts from 0
 * @param replays whether the lines are an export, whose checkpoints are all given
 * @param runs divide the event's items
 * @param last is given with the part that makes the session show
 */
@Internal
@JsonInclude(JsonInclude.Include.NON_NULL)
public record ImportPart(
        String stage,
        long number,
        boolean replays,
        @Nullable Cut checkpoint,
        List<Counted> runs,
        @Nullable Last last) {
    private static final int LONGEST_NAME = 64;
    private static final int MOST_DROPPED_BYTES = 32 * 1024;

    public ImportPart {
        requireName(stage);
        runs = Objects.requireNonNullElse(runs, List.of());
    }

    public record Counted(int count, Line.Run of) {
        public Counted {
            Objects.requireNonNull(of);
        }
    }

    /** {@code requestHash} tells a retry from another request with the same event id. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Last(String requestHash, RawJson dropped, Line.@Nullable Measure measure) {
        public Last {
            requireName(requestHash);
            if (dropped.length() > MOST_DROPPED_BYTES || !dropped.tree().isArray()) {
                throw new IllegalArgumentException();
            }
        }
    }

    @JsonIgnoreProperties(ignoreUnknown = true)
    private record Envelope(
            @JsonProperty("import") @Nullable ImportPart part) {}

    private static void requireName(String name) {
        if (name.isEmpty() || name.length() > LONGEST_NAME) {
            throw new IllegalArgumentException();
        }
    }

    /** Throws {@link Refusal}. */
    public static ImportPart of(Event event) {
        ImportPart part = StrictJson.read(Objects.requireNonNull(event.json()).bytes(), Envelope.class)
                .part();
        if (part == null
                || part.runs.stream().anyMatch(run -> run.count() < 1)
                || part.runs.stream().mapToLong(Counted::count).sum()
                        != event.items().size()) {
            throw new Refusal(Refusal.Code.INVALID_FIELD, "`import` must be given, with runs that add up to the items");
        }
        return part;
    }
}
