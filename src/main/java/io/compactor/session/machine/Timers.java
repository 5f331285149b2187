package io.compactor.session.machine;

import io.compactor.session.state.Header;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** When a session's one timer is due. */
final class Timers {
    private static final long NEVER = Long.MAX_VALUE;

    private Timers() {}

    /** 0 for no timer. One that fires early costs nothing, so an event that only pushes the time back leaves it alone. */
    static long next(Header header, long now, long earliestExpiry) {
        long work = header.generation().getCutContinues() ? now + 1 : retryDue(header);
        long due = Math.min(
                work,
                Math.min(publishDue(header), Math.max(earliestExpiry, Math.min(idleDue(header), expiryDue(header)))));
        long set = header.activity().getTimer();
        return due == NEVER ? 0 : set == 0 ? due : Math.min(set, due);
    }

    static long retryDue(Header header) {
        return header.work().hasPending() ? header.work().getPending().getDue() : NEVER;
    }

    static long publishDue(Header header) {
        return header.activity().getUnpublished()
                ? afterIdle(header, header.policy().publishWhenIdle())
                : NEVER;
    }

    static long idleDue(Header header) {
        return header.activity().getIdle() || header.activity().getDormant()
                ? NEVER
                : afterIdle(header, header.policy().spending().compactWhenIdle());
    }

    /** A branch goes with its conversation. */
    static long expiryDue(Header header) {
        return header.setup().getConversation().getBranch() > 0
                ? NEVER
                : afterIdle(header, header.policy().expireWhenIdle());
    }

    private static long afterIdle(Header header, @Nullable Duration idle) {
        return idle == null ? NEVER : header.activity().getLastEventAt() + idle.toMillis();
    }
}
