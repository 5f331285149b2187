package io.compactor.worker;

import io.compactor.worker.PartitionProgress.Span;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request on its way to a result. It belongs to the consumer's thread, but for {@link #finalAttempt}. */
final class Job {
    final Envelope envelope;
    final PartitionProgress progress;
    final long offset;
    final int size;
    final @Nullable String traceparent;

    /** The offsets that are finished when this job is. */
    final List<Span> spans = new ArrayList<>(1);

    private int attempt;
    private boolean answered;

    Job(Envelope envelope, PartitionProgress progress, Span span, int size, @Nullable String traceparent) {
        this.envelope = envelope;
        this.progress = progress;
        this.offset = span.last();
        this.size = size;
        this.traceparent = traceparent;
        this.attempt = envelope.attempt();
        spans.add(span);
    }

    /** Lets this job's one call answer a later attempt too, unless its result has already left. */
    synchronized boolean alsoAnswer(Envelope later, Span span) {
        if (answered || !later.asksTheSameAs(envelope)) {
            return false;
        }
        attempt = Math.max(attempt, later.attempt());
        spans.add(span);
        return true;
    }

    /** Fixes and returns the attempt that the result answers. No later attempt can join after this. */
    synchronized int finalAttempt() {
        answered = true;
        return attempt;
    }
}
