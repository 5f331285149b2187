package io.compactor.session.plan;

import io.compactor.Internal;
import io.compactor.records.Reason;
import io.compactor.session.state.Checkpoint;
import org.jspecify.annotations.Nullable;

/** What to do about a view. */
@Internal
public sealed interface Plan {
    /** Leave the view as it is, and do not plan again before its weight is {@code replanAt}. */
    record Nothing(long replanAt) implements Plan {}

    /** Ask for a summary of everything up to {@code through}. The view stays as it is until that comes. */
    record Summarize(long through, Reason reason, @Nullable String instructions) implements Plan {}

    /** Start a generation in which old tool outputs are placeholders. */
    record Clear(Layout layout, Reason reason) implements Plan {}

    /** Start a generation that hides and clips what the layout says. */
    record Hide(Layout layout, Checkpoint.Cause cause) implements Plan {}

    /** What must stay leaves no room, so no summary can help. */
    record CannotFit() implements Plan {}
}
