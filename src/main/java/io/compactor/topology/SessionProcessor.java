package io.compactor.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.Refusal;
import io.compactor.records.Rejection;
import io.compactor.records.SessionIds;
import io.compactor.session.Output;
import io.compactor.session.SessionMachine;
import io.compactor.topology.internals.Pacing;
import io.compactor.topology.routing.OwnedPartition;
import io.compactor.topology.routing.Ticks;
import io.compactor.topology.store.KafkaStore;
import io.compactor.topology.store.PartitionCount;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the state machine for one partition of the command topic, from the end of its restoration until it moves. */
final class SessionProcessor implements Processor<byte[], byte[], byte[], byte[]> {
    private static final Logger LOG = LoggerFactory.getLogger(SessionProcessor.class);

    /** How long one partition's timers may run, so that a tick stays far inside the transaction timeout. */
    private static final Duration TICK_BUDGET = Duration.ofMillis(20);

    private final SessionTopology topology;
    private ProcessorContext<byte[], byte[]> context;
    private Outbox outbox;
    private SessionMachine machine;
    private PartitionCount partitionCount;
    private OwnedPartition owned;
    private Ticks ticks;

    @SuppressWarnings("NullAway.Init")
    SessionProcessor(SessionTopology topology) {
        this.topology = topology;
    }

    @Override
    public void init(ProcessorContext<byte[], byte[]> context) {
        this.context = context;
        KafkaStore store = new KafkaStore(context.getStateStore(SessionTopology.STORE));
        partitionCount = new PartitionCount(store, topology.topics().partitions());
        outbox = new Outbox(context, topology.settings().limits(), SessionTopology.REJECTIONS);
        int partition = context.taskId().partition();
        int partitions = topology.topics().partitions();
        machine = new SessionMachine(
                store,
                topology.settings(),
                id -> SessionTopology.partitionOf(id.getBytes(UTF_8), partitions) == partition,
                topology.preparer().prepared());
        owned = topology.partitions().acquire(partition, topology.settings().limits());
        ticks = new Ticks(context, owned.renewalPeriod(), this::tick);
        ticks.request(0);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        Pacing.taken(context);
        owned.markRead();
        if (CommandRecord.isEmpty(record.value())) {
            return;
        }
        String sessionId;
        CommandRecord command;
        try {
            command = CommandRecord.decode(record.value());
            sessionId = SessionIds.fromKey(record.key());
        } catch (Refusal refusal) {
            outbox.reject(refusal, null, null, position(), record.value(), null);
            topology.metrics().rejected(refusal.code());
            return;
        }
        partitionCount.remember();
        owned.changed(sessionId);
        publish(
                machine.apply(command.toCommand(sessionId, position().offset()), context.currentSystemTimeMs()),
                sessionId,
                command);
        ticks.request(machine.nextTickMillis());
    }

    private Rejection.Position position() {
        RecordMetadata at = context.recordMetadata().orElseThrow();
        return new Rejection.Position(at.topic(), at.partition(), at.offset());
    }

    private void tick(long nowMillis) {
        if (owned.hasRead()) {
            owned.ticked();
            long deadline = System.nanoTime() + TICK_BUDGET.toNanos();
            boolean lags = topology.inputLags().getAsBoolean();
            publish(machine.tick(nowMillis, lags, () -> System.nanoTime() - deadline < 0), null, null);
        }
        ticks.request(machine.nextTickMillis());
    }

    private void publish(List<Output> outputs, @Nullable String sessionId, @Nullable CommandRecord cause) {
        for (Output output : outputs) {
            topology.metrics().count(output);
            if (output instanceof Output.Request request) {
                outbox.request(request);
                topology.preparer().afterCommit(owned, request.request().sessionId());
            } else if (output instanceof Output.Changed changed) {
                changed.sessionIds().forEach(owned::changed);
            } else if (output instanceof Output.Bug bug) {
                LOG.error("A bug in the handling of a session", bug.trace());
            } else if (output instanceof Output.Window window) {
                owned.changed(window.sessionId());
                outbox.window(window);
            } else if (output instanceof Output.Handled handled
                    && handled.receipt().refusal() != null
                    && cause != null) {
                outbox.reject(
                        handled.receipt().refusal(),
                        sessionId,
                        handled.receipt().eventId(),
                        cause.position(topology.topics(), position()),
                        cause.value(),
                        cause.traceparent());
            }
        }
    }

    @Override
    public void close() {
        if (owned != null) {
            topology.partitions().release(owned);
        }
    }
}
