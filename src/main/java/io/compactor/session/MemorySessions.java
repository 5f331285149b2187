package io.compactor.session;

import io.compactor.Internal;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.transcript.Json;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Any number of sessions in memory, run by the same machine with no broker. The caller runs the summarizer and the
 * timers. Thread-safe.
 */
@Internal
public final class MemorySessions implements Sessions {
    private final SessionMachine machine;
    private final SessionReader reader;
    private final LongSupplier clock;
    private final Map<String, CompactionRequest> untaken = new HashMap<>();
    private final Map<CompletableFuture<Boolean>, Predicate<SessionReader>> waits = new ConcurrentHashMap<>();
    private long offset;

    public MemorySessions(SessionSettings settings, LongSupplier clockMillis) {
        MemoryStore store = new MemoryStore();
        this.machine = new SessionMachine(store, settings);
        this.reader = new SessionReader(store, settings.limits());
        this.clock = clockMillis;
    }

    @Override
    public CompletableFuture<Receipt> submit(
            String id, byte @Nullable [] event, @Nullable String traceparent, Duration timeout) {
        List<Output> outputs = apply(id, event, traceparent);
        return CompletableFuture.completedFuture(((Output.Handled) outputs.get(outputs.size() - 1)).receipt());
    }

    /** The last output is the event's outcome. */
    synchronized List<Output> apply(String id, byte @Nullable [] event, @Nullable String traceparent) {
        return noted(machine.apply(new Command.Submit(id, event, offset++, null, traceparent), clock.getAsLong()));
    }

    /** Gives the attempt that is out for a session, once. */
    public synchronized Optional<CompactionRequest> takeRequest(String id) {
        return Optional.ofNullable(untaken.remove(id)).filter(out -> !reader.settled(id));
    }

    public synchronized List<Output> answer(String id, CompactionResult result) {
        return noted(machine.apply(new Command.Answer(id, Json.bytes(result), null), clock.getAsLong()));
    }

    /** When the next attempt of a session's current request is due. */
    public synchronized OptionalLong nextDue(String id) {
        return reader.read(id, log -> {
                    StoredWork work = log.header().work();
                    return work.hasPending() ? OptionalLong.of(work.getPending().getDue()) : OptionalLong.empty();
                })
                .orElse(OptionalLong.empty());
    }

    /** Runs the timers that are due. */
    public synchronized List<Output> tick() {
        return noted(machine.tick(clock.getAsLong(), false, () -> true));
    }

    @Override
    public synchronized <T> T read(String id, Function<SessionReader, T> query) {
        return query.apply(reader);
    }

    @Override
    public synchronized CompletableFuture<Boolean> await(
            String id, Predicate<SessionReader> condition, Duration timeout) {
        CompletableFuture<Boolean> met = new CompletableFuture<>();
        waits.put(met, condition);
        endWaits();
        return met.completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public synchronized Page<Context> list(String prefix, @Nullable String after, int limit) {
        return reader.list(prefix, after, limit);
    }

    @Override
    public Optional<URI> ownerOf(String id) {
        return Optional.empty();
    }

    @Override
    public List<URI> peers() {
        return List.of();
    }

    @Override
    public Share share() {
        return new Share(Set.of(0), 1);
    }

    private List<Output> noted(List<Output> outputs) {
        for (Output output : outputs) {
            if (output instanceof Output.Request out) {
                untaken.put(out.request().sessionId(), out.request());
            }
        }
        endWaits();
        return outputs;
    }

    private void endWaits() {
        waits.entrySet()
                .removeIf(wait -> wait.getKey().isDone()
                        || (wait.getValue().test(reader) && wait.getKey().complete(true)));
    }
}
