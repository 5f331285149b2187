package io.compactor.session.copy;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.compactor.Internal;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint as an export has it: the cursors, and the text that no code can write again. An import works out the
 * digest and the references from the items.
 */
@Internal
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Cut(
        @Nullable Long rewindTo,
        Reason reason,
        Source source,
        long summarizedThrough,
        long hiddenThrough,
        long seenThrough,
        String summary,
        @Nullable LeftBranch leftBranch,
        @Nullable ProviderItem providerItem,
        @Nullable View view) {
    public Cut {
        reason = Objects.requireNonNullElse(reason, Reason.MANUAL);
        source = Objects.requireNonNullElse(source, Source.MODEL);
        summary = Objects.requireNonNullElse(summary, "");
        hiddenThrough = Math.max(hiddenThrough, summarizedThrough);
    }

    public Cut withView(View other) {
        return new Cut(
                rewindTo,
                reason,
                source,
                summarizedThrough,
                hiddenThrough,
                seenThrough,
                summary,
                leftBranch,
                providerItem,
                other);
    }

    /** {@code of} has runs of seqs, each as its first seq and the number of those that follow it. */
    public record LeftBranch(String summary, long after, List<Long> of) {
        public LeftBranch {
            summary = Objects.requireNonNullElse(summary, "");
            of = Objects.requireNonNullElse(of, List.of());
        }
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record ProviderItem(
            @Nullable String model, long seq, @Nullable RawJson item) {}

    /** What the context shows, so that the copy's is the same. One without {@code kept} was too large for a line. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record View(
            @Nullable List<Long> kept,
            @Nullable RawJson message,
            @Nullable RawJson note,
            @Nullable List<Variant> variants) {
        public static final View TOO_LARGE = new View(null, null, null, null);
    }

    /** An item as it is shown clipped or cleared. */
    public record Variant(long seq, RawJson item) {
        public Variant {
            Objects.requireNonNull(item);
        }
    }
}
