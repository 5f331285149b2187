package io.compactor.session;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** One session in memory, run by the same machine with no broker. The caller runs the summarizer. One thread at a time. */
public final class LocalSession {
    private final String id;
    private final MemorySessions sessions;
    private long now;

    public LocalSession(String id, SessionSettings settings) {
        this.id = id;
        this.sessions = new MemorySessions(settings, () -> now);
    }

    /** Applies an event, or throws {@link Refusal}. */
    public List<Output> submit(byte[] event, long nowMillis) {
        now = nowMillis;
        return accepted(sessions.apply(id, event, null));
    }

    /** The attempt that is out, once. */
    public Optional<CompactionRequest> takeRequest() {
        return sessions.takeRequest(id);
    }

    public List<Output> answer(CompactionResult result, long nowMillis) {
        now = nowMillis;
        return accepted(sessions.answer(id, result));
    }

    /** When the next attempt of the current request is due. */
    public OptionalLong nextDue() {
        return sessions.nextDue(id);
    }

    public List<Output> tick(long nowMillis) {
        now = nowMillis;
        return accepted(sessions.tick());
    }

    /** Throws {@link Refusal} until an event has created the session. */
    public Context context() {
        return reader().context(id, null).orElseThrow(LocalSession::missing);
    }

    /** The context without its items. */
    public Context state() {
        return reader().state(id).orElseThrow(LocalSession::missing);
    }

    public SessionReader reader() {
        return sessions.read(id, reader -> reader);
    }

    private static Refusal missing() {
        return new Refusal(Refusal.Code.SESSION_NOT_FOUND, "the session does not exist");
    }

    private static List<Output> accepted(List<Output> outputs) {
        for (Output output : outputs) {
            if (output instanceof Output.Handled handled && handled.receipt().refusal() != null) {
                throw handled.receipt().refusal();
            }
        }
        return outputs;
    }
}
