package io.compactor.session;

import io.compactor.Internal;
import io.compactor.records.CompactionRequest;
import io.compactor.records.Named;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.records.cost.Account;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the state machine wants published or counted. Every {@code json} fits one record. */
public sealed interface Output {
    /** For {@code compaction-requests}. */
    record Request(
            CompactionRequest request,
            byte[] json,
            @Nullable String traceparent) implements Output {}

    /** For {@code compacted-windows}: a context, or null for a tombstone. */
    record Window(
            String sessionId,
            byte @Nullable [] json,
            @Nullable String traceparent,
            @Internal @Nullable Cause cause) implements Output {
        public Window(String sessionId, byte @Nullable [] json, @Nullable String traceparent) {
            this(sessionId, json, traceparent, null);
        }

        /** Why a context is published. Where several hold, the first counts. */
        @Internal
        public enum Cause implements Named {
            IMPORT,
            REWIND,
            COMPACTION,
            STATUS,
            REQUEST,
            IDLE
        }
    }

    /** The one outcome of a {@link Command.Submit}. A refusal belongs on {@code rejected-events}. */
    record Handled(Receipt receipt) implements Output {}

    /** The one outcome of a {@link Command.Answer}, unless it is unreadable and so {@link Handled} as rejected. */
    record Judged(Verdict verdict) implements Output {}

    /** A generation began. */
    record Checkpointed(Reason reason, Source source, long tokensBefore, long tokensAfter) implements Output {}

    /** These sessions read differently now, although the command was not for all of them. */
    @Internal
    record Changed(List<String> sessionIds) implements Output {}

    /** What a command has added to a session's account. If it is {@code observed}, nothing was really saved. */
    @Internal
    record Accounted(String sessionId, boolean observed, Account added) implements Output {}

    /** A bug, for the log. The trace has no message, since a message may quote an item. */
    @Internal
    record Bug(Throwable trace) implements Output {}

    /** What became of a result. */
    enum Verdict implements Named {
        APPLIED,
        FAILED,
        GAVE_UP,
        STALE
    }
}
