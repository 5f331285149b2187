package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.CompactionResult;
import io.compactor.records.Event;
import io.compactor.records.EventReader;
import io.compactor.records.Refusal;
import io.compactor.session.Receipt.Outcome;
import io.compactor.transcript.Format;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The sessions of one store: a command goes in, and writes and outputs come out. It makes no network call and reads no
 * clock, so the same commands at the same times always give the same state.
 *
 * <p>One thread at a time. If the store is rolled back, make a new machine.
 */
public final class SessionMachine {
    private static final long EXPIRY_RECHECK = Duration.ofSeconds(2).toMillis();
    private static final long FAILED_TIMER_DELAY = Duration.ofMinutes(10).toMillis();
    private static final long GREATEST_CLOCK_SKEW = Duration.ofHours(1).toMillis();

    private static final long DELETION_MEMORY = Duration.ofDays(7).toMillis();

    private final Store store;
    private final SessionSettings settings;
    private final EventReader events;
    private final Sweep timers;
    private final Sweep receipts;
    private final Sweep purges;
    private final Sweep deletions;

    public SessionMachine(Store store, SessionSettings settings) {
        this.store = store;
        this.settings = settings;
        this.events = new EventReader(settings.limits());
        this.timers = new Sweep(store, Keys.TIMER);
        this.receipts = new Sweep(store, Keys.RECEIPT);
        this.purges = new Sweep(store, Keys.PURGE);
        this.deletions = new Sweep(store, Keys.DELETION_EXPIRY);
    }

    /** A command that is refused writes nothing but its receipt. */
    public List<Output> apply(Command command, long nowMillis) {
        List<Output> outputs = new ArrayList<>();
        apply(command, nowMillis, null, outputs);
        return outputs;
    }

    /** If only the planning that follows an event fails, the event is applied again without it. */
    private void apply(Command command, long now, @Nullable Refusal failedPlanning, List<Output> outputs) {
        Step step = new Step(command.sessionId(), now, command.traceparent());
        try {
            if (command instanceof Command.Submit submit) {
                Receipt receipt = submit(step, submit, failedPlanning);
                step.commit();
                step.outputs.add(handled(submit, receipt, now));
            } else if (command instanceof Command.Answer answer) {
                Output.Verdict verdict = answer(step, CompactionResult.read(answer.value()));
                step.commit();
                step.outputs.add(new Output.Judged(verdict));
            }
            outputs.addAll(step.outputs);
        } catch (RuntimeException failure) {
            Refusal refusal = step.refusalFor(failure, outputs);
            if (step.planning) {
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
            outputs.addAll(fire(key, nowMillis, inputLags));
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

    private Receipt submit(Step step, Command.Submit submit, @Nullable Refusal failedPlanning) {
        Event event = events.read(step.sessionId, submit.value());
        Optional<Session> existing = step.load();
        Optional<Receipt> duplicate = existing.flatMap(session -> duplicate(session, event));
        if (duplicate.isPresent()) {
            return duplicate.get();
        }
        byte[] deletion = event.type() == Event.Type.DELETE && event.eventId() != null
                ? Keys.deletion(step.sessionId, event.eventId())
                : null;
        if (deletion != null && step.changes.get(deletion) != null) {
            return new Receipt(Outcome.DUPLICATE, event.eventId(), 0, 0, null);
        }
        long version = existing.map(session -> session.header.version).orElse(0L);
        if (event.ifVersion() != null && event.ifVersion() != version) {
            throw new Refusal(
                    Refusal.Code.VERSION_CONFLICT,
                    "`if_version` is " + event.ifVersion() + ", and the session's version is " + version);
        }
        if (event.type() == Event.Type.DELETE && (existing.isPresent() || event.create())) {
            existing.ifPresent(session -> new Settlement(session).delete());
            if (deletion != null) {
                step.changes.put(deletion, Stored.NOTHING);
                step.changes.put(
                        Keys.timed(Keys.DELETION_EXPIRY, step.now + DELETION_MEMORY, deletion), Stored.NOTHING);
                deletions.added(step.now + DELETION_MEMORY);
            }
            return new Receipt(Outcome.DELETED, event.eventId(), 0, 0, null);
        }
        Session session = existing.orElseGet(() -> create(step, event, submit.offset()));
        if (event.format() != null && !event.format().equals(session.header.format)) {
            throw new Refusal(
                    Refusal.Code.WRONG_FORMAT,
                    "`format` is " + event.format() + ", and the session's format is " + session.header.format);
        }
        Settlement settlement = new Settlement(session);
        List<Entry> appended = new EventHandler(session, event).apply(Math.max(version, submit.offset()) + 1);
        if (failedPlanning == null) {
            step.planning = true;
            settlement.settle(0);
            step.planning = false;
        } else {
            settlement.settleWithoutPlanning(failedPlanning);
        }
        long firstSeq = appended.isEmpty() ? 0 : appended.get(0).seq();
        Receipt receipt = new Receipt(
                Outcome.APPLIED,
                event.eventId(),
                firstSeq,
                appended.size(),
                null,
                session.header.version,
                session.usageIgnored);
        if (event.eventId() != null) {
            step.changes.put(Keys.event(session.log.owner, event.eventId()), Receipts.encodeSeen(receipt));
        }
        return receipt;
    }

    private Session create(Step step, Event event, long offset) {
        if (!event.creates()) {
            throw new Refusal(
                    Refusal.Code.SESSION_NOT_FOUND,
                    "the session does not exist, and "
                            + (event.create()
                                    ? "the event has no items, system, tools or policy to start it"
                                    : "`create` is false"));
        }
        Format format = Objects.requireNonNullElse(event.format(), Format.chat());
        return step.open(new Header(offset, format, settings.defaults()));
    }

    private static Optional<Receipt> duplicate(Session session, Event event) {
        String eventId = event.eventId();
        byte[] seen = eventId == null ? null : session.changes.get(Keys.event(session.log.owner, eventId));
        if (eventId == null || seen == null) {
            return Optional.empty();
        }
        Receipt first = Receipts.decodeSeen(eventId, seen);
        boolean same = first.itemCount() == event.items().size();
        for (int i = 0; same && i < first.itemCount(); i++) {
            same = session.log
                    .entry(first.firstSeq() + i)
                    .item()
                    .json()
                    .sameValue(event.items().get(i));
        }
        if (!same) {
            throw new Refusal(
                    Refusal.Code.EVENT_ID_CONFLICT,
                    "`event_id` " + Refusal.quoted(eventId) + " was used with other items");
        }
        return Optional.of(first);
    }

    private Output.Verdict answer(Step step, CompactionResult result) {
        Session session = step.load().orElse(null);
        Work.Pending pending = session == null ? null : session.header.work.pending;
        if (session == null || pending == null || !pending.round.id().equals(result.requestId())) {
            return Output.Verdict.STALE;
        }
        step.traceparent = step.traceparent == null ? pending.traceparent : step.traceparent;
        Session traced = step.open(session.header);
        Settlement settlement = new Settlement(traced);
        Output.Verdict verdict = new Results(traced, pending).judge(result);
        if (verdict != Output.Verdict.STALE || traced.header.work.pending == null) {
            settlement.settle(0);
        }
        return verdict;
    }

    private List<Output> fire(byte[] timer, long now, boolean inputLags) {
        store.delete(timer);
        Step step = new Step(new String(Keys.restOf(timer), UTF_8), now, null);
        Session session = step.load().orElseThrow();
        Header header = session.header;
        Settlement settlement = new Settlement(session);
        header.timer = 0;
        try {
            if (Settlement.expiryDue(header) <= now && !inputLags) {
                settlement.delete();
            } else {
                session.publishes = Settlement.publishDue(header) <= now;
                new Requests(session).onTimer();
                settlement.settle(now + (inputLags ? EXPIRY_RECHECK : 1));
            }
        } catch (RuntimeException failure) {
            List<Output> outputs = new ArrayList<>();
            outputs.add(postpone(step.sessionId, step.refusalFor(failure, outputs), now));
            return outputs;
        }
        step.commit();
        return step.outputs;
    }

    /** Leaves a session whose timer failed as it was, to try again later. The outcome is only for counting. */
    private Output postpone(String sessionId, Refusal cause, long now) {
        Step step = new Step(sessionId, now, null);
        Session session = step.load().orElseThrow();
        new Settlement(session).setTimer(now + FAILED_TIMER_DELAY);
        step.changes.put(Keys.named(Keys.HEADER, sessionId), session.header.encode());
        step.commit();
        return new Output.Handled(new Receipt(Outcome.REJECTED, null, 0, 0, cause));
    }

    /** Stores the receipt for whoever waits for it, unless they have long given up. */
    private Output handled(Command command, Receipt receipt, long now) {
        if (command instanceof Command.Submit submit) {
            Receipts.key(submit.receiptId()).ifPresent(key -> {
                long age = now - Keys.timeOf(key);
                if (age < Receipt.LIFETIME.toMillis() && age > -GREATEST_CLOCK_SKEW) {
                    store.put(key, Receipts.encode(receipt));
                    receipts.added(Keys.timeOf(key));
                }
            });
        }
        return new Output.Handled(receipt);
    }

    /** The writes and outputs of one command or timer. */
    private final class Step {
        final String sessionId;
        final long now;
        final Changes changes = new Changes(store, settings.limits().maxValueBytes());
        final List<Output> outputs = new ArrayList<>();

        @Nullable
        String traceparent;

        /** Whether the event itself has been applied. */
        boolean planning;

        private @Nullable Header header;

        Step(String sessionId, long now, @Nullable String traceparent) {
            this.sessionId = sessionId;
            this.now = now;
            this.traceparent = traceparent;
        }

        Optional<Session> load() {
            return Optional.ofNullable(changes.get(Keys.named(Keys.HEADER, sessionId)))
                    .map(Header::decode)
                    .map(this::open);
        }

        Session open(Header opened) {
            header = opened;
            return new Session(sessionId, opened, changes, settings, outputs, now, traceparent);
        }

        /**
         * A bug that one record meets would stop every session, and again at each restart, so it refuses that record.
         * An exception's message may quote an item, so the reason has only its class and its place.
         */
        Refusal refusalFor(RuntimeException failure, List<Output> reported) {
            if (failure instanceof Refusal refusal) {
                return refusal;
            }
            if (failure instanceof NewerFormatException || changes.storeFailed()) {
                throw failure;
            }
            Throwable trace = new Throwable(failure.getClass().getName());
            trace.setStackTrace(failure.getStackTrace());
            reported.add(new Output.Bug(trace));
            String place = Arrays.stream(failure.getStackTrace())
                    .filter(frame -> frame.getClassName().startsWith("io.compactor."))
                    .limit(4)
                    .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                    .collect(Collectors.joining(" < "));
            return new Refusal(Refusal.Code.INTERNAL_ERROR, failure.getClass().getSimpleName() + " at " + place);
        }

        void commit() {
            changes.commit();
            for (Output output : outputs) {
                if (output instanceof Output.Window window && window.json() == null) {
                    purges.added(now);
                }
            }
            if (header != null && header.timer != 0) {
                timers.added(header.timer);
            }
        }
    }
}
