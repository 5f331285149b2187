package io.compactor.worker;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One request on its way to a result. It belongs to the consumer's thread, but for {@link #seal}. */
final class Job {
    final Envelope envelope;
    final Ledger ledger;
    final long offset;
    final int size;
    final @Nullable String traceparent;

    private final List<Ledger.Span> spans = new ArrayList<>(1);
    private int attempt;
    private boolean sealed;

    Job(Envelope envelope, Ledger ledger, Ledger.Span span, int size, @Nullable String traceparent) {
        this.envelope = envelope;
        this.ledger = ledger;
        this.offset = span.last();
        this.size = size;
        this.traceparent = traceparent;
        this.attempt = envelope.attempt();
        spans.add(span);
    }

    /** Lets this job's one call answer a later attempt too, unless its result has already left. */
    synchronized boolean absorb(Envelope later, Ledger.Span span) {
        if (sealed || !later.asksTheSameAs(envelope)) {
            return false;
        }
        attempt = Math.max(attempt, later.attempt());
        spans.add(span);
        return true;
    }

    /** The attempt that the result answers. */
    synchronized int seal() {
        sealed = true;
        return attempt;
    }

    /** The offsets that are finished when this job is. */
    List<Ledger.Span> spans() {
        return spans;
    }
}
