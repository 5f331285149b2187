package io.compactor.topology.routing;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.Context;
import io.compactor.records.EventReader;
import io.compactor.records.Page;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.session.NewerFormatException;
import io.compactor.session.Receipt;
import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import io.compactor.topology.CommandRecord;
import io.compactor.topology.Intake;
import io.compactor.topology.SessionTopology;
import io.compactor.topology.Topic;
import io.compactor.topology.TopicSettings;
import io.compactor.topology.Traceparent;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/** Writes events to Kafka like any other producer, and reads this instance's committed stores. */
public record KafkaSessions(
        TopicSettings topics,
        EventReader events,
        Producer<byte[], byte[]> producer,
        OwnedPartitions partitions,
        Routing routing,
        Waiters waiters,
        Consumer<Throwable> onFatal)
        implements Sessions {

    @Override
    public Optional<URI> ownerOf(String sessionId) {
        int partition = partitionOf(sessionId);
        return partitions.find(partition).isPresent()
                ? Optional.empty()
                : Optional.ofNullable(routing.elsewhere().get(partition));
    }

    @Override
    public List<URI> peers() {
        return routing.elsewhere().values().stream().distinct().sorted().toList();
    }

    @Override
    public Share share() {
        return new Share(
                allAssigned().stream().map(OwnedPartition::number).collect(Collectors.toUnmodifiableSet()),
                topics.partitions());
    }

    @Override
    public CompletableFuture<Receipt> submit(
            String sessionId, byte @Nullable [] event, @Nullable String traceparent, Duration timeout) {
        String receiptId = Receipt.newId(System.currentTimeMillis());
        CompletableFuture<Receipt> receipt;
        try {
            // Intake would refuse these too, but leaves no receipt.
            SessionIds.checked(sessionId);
            events.checkSize(event != null ? event.length : 0);
            receipt = waiters.add(sessionId, () -> read(sessionId, reader -> reader.receipt(receiptId)), timeout);
        } catch (Refusal refusal) {
            return CompletableFuture.completedFuture(new Receipt(Receipt.Outcome.REJECTED, null, 0, 0, refusal));
        } catch (Unavailable e) {
            return CompletableFuture.failedFuture(e);
        }
        if (receipt.isDone()) {
            return receipt;
        }
        try {
            send(record(sessionId, event, receiptId, traceparent), receipt);
        } catch (Unavailable e) {
            receipt.cancel(false);
            return CompletableFuture.failedFuture(e);
        }
        return receipt.exceptionallyCompose(failure -> CompletableFuture.failedFuture(onceSent(failure)));
    }

    /** Only the brokers' refusal proves that a record which was sent is not stored. */
    private static Throwable onceSent(Throwable failure) {
        if (failure instanceof AuthorizationException) {
            return new Unavailable("the Kafka user lacks an ACL: " + failure.getMessage());
        }
        return failure instanceof Unavailable ? new TimeoutException(failure.getMessage()) : failure;
    }

    private ProducerRecord<byte[], byte[]> record(
            String sessionId, byte @Nullable [] event, String receiptId, @Nullable String traceparent) {
        byte[] key = sessionId.getBytes(UTF_8);
        String trace = Traceparent.validated(traceparent);
        if (events.isOfAHistory(event)) {
            // A model call waits for these, and its partition is known here. Intake would add a transaction to each.
            return new ProducerRecord<>(
                    topics.name(Topic.COMMANDS),
                    partitionOf(sessionId),
                    key,
                    CommandRecord.direct(event, receiptId, trace));
        }
        var record = new ProducerRecord<byte[], byte[]>(topics.name(Topic.EVENTS), key, event);
        record.headers().add(Intake.RECEIPT_HEADER, receiptId.getBytes(US_ASCII));
        if (trace != null) {
            record.headers().add(Traceparent.HEADER, trace.getBytes(US_ASCII));
        }
        return record;
    }

    /** Throws {@link Unavailable} if the record was not queued. A later failure leaves its outcome unknown. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void send(ProducerRecord<byte[], byte[]> record, CompletableFuture<Receipt> receipt) {
        Thread caller = Thread.currentThread();
        CompletableFuture<Exception> notQueued = new CompletableFuture<>();
        try {
            producer.send(record, (written, failure) -> {
                if (failure != null && Thread.currentThread().equals(caller)) {
                    notQueued.complete(failure);
                } else if (failure instanceof RecordTooLargeException) {
                    Refusal refusal = new Refusal(Refusal.Code.TOO_LARGE, "the event is larger than the brokers allow");
                    receipt.complete(new Receipt(Receipt.Outcome.REJECTED, null, 0, 0, refusal));
                } else if (failure instanceof AuthorizationException) {
                    receipt.completeExceptionally(failure);
                } else if (failure != null) {
                    receipt.completeExceptionally(
                            new TimeoutException("Kafka did not confirm: " + failure.getMessage()));
                }
            });
        } catch (KafkaException | IllegalStateException e) {
            notQueued.complete(e);
        }
        if (notQueued.isDone()) {
            throw new Unavailable(
                    "Kafka takes no event just now: " + notQueued.join().getMessage());
        }
    }

    @Override
    public <T> T read(String sessionId, Function<SessionReader, T> query) {
        OwnedPartition partition = partitions
                .find(partitionOf(sessionId))
                .orElseThrow(() -> new Unavailable("the session's partition is moving or being restored"));
        return read(partition, query);
    }

    private <T> T read(OwnedPartition partition, Function<SessionReader, T> query) {
        try {
            return partition.read(query);
        } catch (NewerFormatException e) {
            onFatal.accept(e);
            throw new Unavailable("this instance is too old for the stored data, and is stopping");
        }
    }

    @Override
    public CompletableFuture<Boolean> await(String sessionId, Predicate<SessionReader> condition, Duration timeout) {
        try {
            if (read(sessionId, condition::test)) {
                return CompletableFuture.completedFuture(true);
            }
            return waiters.add(
                            sessionId,
                            () -> Optional.of(read(sessionId, condition::test)).filter(holds -> holds),
                            timeout)
                    .exceptionallyCompose(failure -> failure instanceof TimeoutException
                            ? CompletableFuture.completedFuture(false)
                            : CompletableFuture.failedFuture(failure));
        } catch (Unavailable e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    @Override
    public Page<Context> list(String prefix, @Nullable String after, int limit) {
        return list(prefix, after, limit, Set.of());
    }

    @Override
    public Page<Context> list(String prefix, @Nullable String after, int limit, Set<Context.Status> statuses) {
        Comparator<Context> byId = Comparator.comparing(Context::sessionId, SessionReader.ID_ORDER);
        List<Context> found = new ArrayList<>();
        Context firstCut = null;
        for (OwnedPartition partition : allAssigned()) {
            Page<Context> page = read(partition, reader -> reader.list(prefix, after, limit, statuses));
            found.addAll(page.data());
            if (page.hasMore() && !page.data().isEmpty()) {
                Context last = page.data().get(page.data().size() - 1);
                firstCut = firstCut == null || byId.compare(last, firstCut) < 0 ? last : firstCut;
            }
        }
        // Beyond the point where one partition's page ends, that partition's sessions would be missing.
        Context end = firstCut;
        List<Context> data = found.stream()
                .filter(context -> end == null || byId.compare(context, end) <= 0)
                .sorted(byId)
                .limit(limit)
                .toList();
        return new Page<>(data, end != null || found.size() > data.size());
    }

    /** Every partition that no other instance has; a list without one of them would seem complete. */
    private List<OwnedPartition> allAssigned() {
        List<OwnedPartition> owned = partitions.all();
        if (owned.size() < topics.partitions()
                && owned.size() + routing.elsewhere().size() != topics.partitions()) {
            throw new Unavailable("some partitions are moving or being restored");
        }
        return owned;
    }

    private int partitionOf(String sessionId) {
        return SessionTopology.partitionOf(sessionId.getBytes(UTF_8), topics.partitions());
    }
}
