package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import io.compactor.records.CompactionResult;
import io.compactor.records.EventReader;
import io.compactor.records.Refusal;
import io.compactor.session.Receipt.Outcome;
import io.compactor.session.machine.Commands;
import io.compactor.session.machine.Step;
import io.compactor.session.state.PreparedHistories;
import io.compactor.session.state.Receipts;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Purge;
import io.compactor.session.store.Sweep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The sessions of one store: a command goes in, and writes and outputs come out. It makes no network call and reads no
 * clock, so the same commands at the same times always give the same state.
 *
 * <p>One thread at a time. If the store is rolled back, make a new machine.
 */
public final class SessionMachine {
    private static final long GREATEST_CLOCK_SKEW = Duration.ofHours(1).toMillis();

    private final Store store;
    private final SessionSettings settings;
    private final Predicate<String> isHere;
    private final PreparedHistories prepared;
    private final EventReader events;
    private final Sweep timers;
    private final Sweep receipts;
    private final Sweep deletions;
    private final Sweep purges;

    public SessionMachine(Store store, SessionSettings settings) {
        this(store, settings, id -> true, PreparedHistories.NONE);
    }

    /** {@code isHere} tells the session ids whose commands reach this machine. */
    @Internal
    public SessionMachine(Store store, SessionSettings settings, Predicate<String> isHere, PreparedHistories prepared) {
        this.prepared = prepared;
        this.isHere = isHere;
        this.store = store;
        this.settings = settings;
        this.events = new EventReader(settings.limits());
        this.timers = new Sweep(store, Keys.TIMER);
        this.receipts = new Sweep(store, Keys.RECEIPT);
        this.deletions = new Sweep(store, Keys.DELETION_EXPIRY);
        this.purges = new Sweep(store, Keys.PURGE);
    }

    /** A command that is refused writes nothing but its receipt. */
    public List<Output> apply(Command command, long nowMillis) {
        List<Output> outputs = new ArrayList<>();
        apply(command, nowMillis, null, outputs);
        return outputs;
    }

    /** If only the planning that follows an event fails, the event is applied again without it. */
    private void apply(Command command, long now, @Nullable Refusal failedPlanning, List<Output> outputs) {
        Step step = Step.of(command.sessionId(), now, settings, isHere, prepared, store);
        Commands commands = new Commands(step);
        try {
            if (command instanceof Command.Submit submit) {
                Receipt receipt =
                        commands.submit(events.read(submit.sessionId(), submit.value()), submit, failedPlanning);
                commit(step, outputs);
                outputs.add(handled(submit, receipt, now));
            } else if (command instanceof Command.Answer answer) {
                Output.Verdict verdict = commands.answer(CompactionResult.read(answer.value()), answer.traceparent());
                commit(step, outputs);
                outputs.add(new Output.Judged(verdict));
            }
        } catch (RuntimeException failure) {
            Refusal refusal = step.refusalFor(failure, outputs);
            if (commands.wasPlanning()) {
                apply(command, now, refusal, outputs);
                return;
            }
            String eventId = command instanceof Command.Submit submit
                    ? events.eventIdOf(submit.value()).orElse(null)
                    : null;
            outputs.add(handled(command, new Receipt(Outcome.REJECTED, eventId, 0, 0, refusal), now));
        }
    }

    /**
     * Fires the timers that are due, expires receipts and purges deleted sessions, each while there is time left. No
     * session expires while {@code inputLags}, since its next event may be among those that wait.
     */
    public List<Output> tick(long nowMillis, boolean inputLags, BooleanSupplier timeLeft) {
        List<Output> outputs = new ArrayList<>();
        timers.run(nowMillis, timeLeft, key -> {
            fire(new String(Keys.restOf(key), UTF_8), nowMillis, inputLags, outputs);
            return true;
        });
        receipts.run(nowMillis - Receipt.LIFETIME.toMillis(), timeLeft, key -> {
            store.delete(key);
            return true;
        });
        deletions.run(nowMillis, timeLeft, key -> {
            store.delete(Keys.restOf(key));
            store.delete(key);
            return true;
        });
        purges.run(nowMillis, timeLeft, marker -> Purge.run(store, marker, timeLeft));
        return outputs;
    }

    /** Before this time, {@link #tick} has nothing to do. A command may bring it forward. */
    @Internal
    public long nextTickMillis() {
        long lifetime = Receipt.LIFETIME.toMillis();
        long receiptExpiry = Math.min(receipts.next(), Long.MAX_VALUE - lifetime) + lifetime;
        return Math.min(Math.min(timers.next(), receiptExpiry), Math.min(deletions.next(), purges.next()));
    }

    private void fire(String sessionId, long now, boolean inputLags, List<Output> outputs) {
        Step step = Step.of(sessionId, now, settings, isHere, prepared, store);
        try {
            new Commands(step).fireTimer(inputLags);
        } catch (RuntimeException failure) {
            // No record is rejected, so this outcome is only for counting.
            outputs.add(
                    new Output.Handled(new Receipt(Outcome.REJECTED, null, 0, 0, step.refusalFor(failure, outputs))));
            step = Step.of(sessionId, now, settings, isHere, prepared, store);
            new Commands(step).postponeTimer();
        }
        commit(step, outputs);
    }

    private void commit(Step step, List<Output> outputs) {
        step.changes().commit(key -> List.of(timers, deletions, purges).forEach(sweep -> sweep.added(key)));
        outputs.addAll(step.outputs());
    }

    /** Stores the receipt for whoever waits for it, unless they have long given up. */
    private Output handled(Command command, Receipt receipt, long now) {
        if (command instanceof Command.Submit submit) {
            Receipts.key(submit.receiptId()).ifPresent(key -> {
                long age = now - Keys.timeOf(key);
                if (age < Receipt.LIFETIME.toMillis() && age > -GREATEST_CLOCK_SKEW) {
                    store.put(key, Receipts.encode(receipt));
                    receipts.added(key);
                }
            });
        }
        return new Output.Handled(receipt);
    }
}
