package io.compactor.http;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Failure;
import io.compactor.records.Page;
import io.compactor.records.Source;
import io.compactor.session.Command;
import io.compactor.session.MemoryStore;
import io.compactor.session.Output;
import io.compactor.session.Receipt;
import io.compactor.session.SessionMachine;
import io.compactor.session.SessionReader;
import io.compactor.session.SessionSettings;
import io.compactor.session.Sessions;
import io.compactor.transcript.Json;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The real state machine over memory, as instances that own one partition each. A session whose id ends in a digit
 * lives on the instance of that number, and any other on instance 0.
 */
public final class MemoryCluster {
    public final List<Instance> instances;
    public final List<Command.Submit> sent = new CopyOnWriteArrayList<>();

    private final List<CompactionRequest> requests = new ArrayList<>();
    private final List<Runnable> waits = new ArrayList<>();
    private final Map<CompletableFuture<Receipt>, Runnable> held = new HashMap<>();
    private boolean stalled;

    MemoryCluster(int size) {
        instances = IntStream.range(0, size).mapToObj(Instance::new).toList();
    }

    /** From now on events are sent, but not applied. */
    public synchronized void stall() {
        stalled = true;
    }

    synchronized void resume() {
        stalled = false;
        held.values().forEach(Runnable::run);
        held.clear();
    }

    /** What the pipeline does at a write's timeout. */
    public synchronized void timeOutWrites() {
        held.keySet().forEach(receipt -> receipt.completeExceptionally(new TimeoutException()));
    }

    public synchronized int waiting() {
        return waits.size() + held.size();
    }

    public synchronized void answerRequests(String summary) {
        List<CompactionRequest> open = List.copyOf(requests);
        requests.clear();
        open.forEach(request -> answer(request, CompactionResult.summary(request, summary, Source.MODEL)));
    }

    /** No timer runs here, so the requests stay open for a later answer. */
    synchronized void failRequests(Failure failure) {
        List.copyOf(requests).forEach(request -> answer(request, CompactionResult.failed(request, failure)));
    }

    private void answer(CompactionRequest request, CompactionResult result) {
        ownerOf(request.sessionId()).apply(new Command.Answer(request.sessionId(), Json.bytes(result), null));
    }

    private Instance ownerOf(String id) {
        int last = id.charAt(id.length() - 1) - '0';
        return instances.get(last >= 0 && last < instances.size() ? last : 0);
    }

    public final class Instance implements Sessions {
        private final int number;
        private final MemoryStore store = new MemoryStore();
        private final SessionMachine machine = new SessionMachine(store, SessionSettings.DEFAULT);
        private final SessionReader reader = new SessionReader(store);

        public volatile URI address;
        /** Its partition is being restored. */
        public volatile boolean restoring;
        /** It has given its partition up, and believes that instance 0 has it. */
        volatile boolean gaveUp;

        Instance(int number) {
            this.number = number;
        }

        @Override
        public Optional<URI> ownerOf(String id) {
            Instance owner = gaveUp ? instances.get(0) : MemoryCluster.this.ownerOf(id);
            return owner.number == number ? Optional.empty() : Optional.of(owner.address);
        }

        @Override
        public List<URI> peers() {
            return instances.stream()
                    .filter(other -> other.number != number)
                    .map(other -> other.address)
                    .toList();
        }

        @Override
        public Share share() {
            checkRunning();
            return new Share(gaveUp ? Set.of() : Set.of(number), instances.size());
        }

        @Override
        public CompletableFuture<Receipt> submit(String id, byte[] event, String traceparent, Duration timeout) {
            synchronized (MemoryCluster.this) {
                checkRunning();
                Command.Submit command = new Command.Submit(id, event, sent.size(), null, traceparent);
                sent.add(command);
                CompletableFuture<Receipt> receipt = new CompletableFuture<>();
                Runnable handle = () -> receipt.complete(apply(command));
                if (stalled) {
                    held.put(receipt, handle);
                } else {
                    handle.run();
                }
                return receipt;
            }
        }

        @Override
        public <T> T read(String id, Function<SessionReader, T> query) {
            synchronized (MemoryCluster.this) {
                checkRunning();
                return query.apply(reader);
            }
        }

        @Override
        public CompletableFuture<Boolean> await(String id, Predicate<SessionReader> condition, Duration timeout) {
            synchronized (MemoryCluster.this) {
                if (read(id, condition::test)) {
                    return CompletableFuture.completedFuture(true);
                }
                CompletableFuture<Boolean> met = new CompletableFuture<>();
                waits.add(() -> {
                    if (condition.test(reader)) {
                        met.complete(true);
                    }
                });
                return met.completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS);
            }
        }

        @Override
        public Page<Context> list(String prefix, String after, int limit) {
            return gaveUp ? new Page<>(List.of(), false) : read("", state -> state.list(prefix, after, limit));
        }

        private Receipt apply(Command command) {
            Receipt receipt = null;
            for (Output output : machine.apply(command, System.currentTimeMillis())) {
                if (output instanceof Output.Handled handled) {
                    receipt = handled.receipt();
                } else if (output instanceof Output.Request request) {
                    requests.add(request.request());
                }
            }
            waits.forEach(Runnable::run);
            return receipt;
        }

        private void checkRunning() {
            if (restoring) {
                throw new Unavailable("the partition is being restored");
            }
        }
    }
}
