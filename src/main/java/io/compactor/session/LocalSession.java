package io.compactor.session;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Refusal;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.transcript.Json;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One session in memory, run by the same machine with no broker. The caller runs the summarizer. One thread at a time. */
public final class LocalSession {
    private final String id;
    private final SessionMachine machine;
    private final SessionReader reader;
    private long offset;
    private @Nullable CompactionRequest untaken;

    public LocalSession(String id, SessionSettings settings) {
        MemoryStore store = new MemoryStore();
        this.id = id;
        this.machine = new SessionMachine(store, settings);
        this.reader = new SessionReader(store, settings.limits());
    }

    /** Applies an event, or throws {@link Refusal}. */
    public List<Output> submit(byte[] event, long nowMillis) {
        return noted(machine.apply(new Command.Submit(id, event, offset++, null, null), nowMillis));
    }

    /** The attempt that is out, once. */
    public Optional<CompactionRequest> takeRequest() {
        Optional<CompactionRequest> request = Optional.ofNullable(untaken).filter(out -> !reader.settled(id));
        untaken = null;
        return request;
    }

    public List<Output> answer(CompactionResult result, long nowMillis) {
        return noted(machine.apply(new Command.Answer(id, Json.bytes(result), null), nowMillis));
    }

    /** When the next attempt of the current request is due. */
    public OptionalLong nextDue() {
        return reader.read(id, log -> {
                    StoredWork work = log.header().work();
                    return work.hasPending() ? OptionalLong.of(work.getPending().getDue()) : OptionalLong.empty();
                })
                .orElse(OptionalLong.empty());
    }

    public List<Output> tick(long nowMillis) {
        return noted(machine.tick(nowMillis, false, () -> true));
    }

    /** Throws {@link Refusal} until an event has created the session. */
    public Context context() {
        return reader.context(id, null).orElseThrow(LocalSession::missing);
    }

    /** The context without its items. */
    public Context state() {
        return reader.state(id).orElseThrow(LocalSession::missing);
    }

    public SessionReader reader() {
        return reader;
    }

    private static Refusal missing() {
        return new Refusal(Refusal.Code.SESSION_NOT_FOUND, "the session does not exist");
    }

    private List<Output> noted(List<Output> outputs) {
        for (Output output : outputs) {
            if (output instanceof Output.Request request) {
                untaken = request.request();
            } else if (output instanceof Output.Handled handled
                    && handled.receipt().refusal() != null) {
                throw handled.receipt().refusal();
            }
        }
        return outputs;
    }
}
