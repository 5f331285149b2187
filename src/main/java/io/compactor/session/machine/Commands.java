package io.compactor.session.machine;

import io.compactor.Internal;
import io.compactor.records.CompactionResult;
import io.compactor.records.Event;
import io.compactor.records.Reason;
import io.compactor.records.Refusal;
import io.compactor.records.cost.Account;
import io.compactor.session.Command;
import io.compactor.session.Output;
import io.compactor.session.Receipt;
import io.compactor.session.Receipt.Outcome;
import io.compactor.session.match.Conversation;
import io.compactor.session.plan.Plan;
import io.compactor.session.rounds.Results;
import io.compactor.session.state.Header;
import io.compactor.session.state.Receipts;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.session.store.proto.StoredRequest;
import io.compactor.transcript.Format;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one event, result or timer does to its session. Its writes and outputs gather in the {@link Step}. */
@Internal
public final class Commands {
    private static final long EXPIRY_RECHECK = Duration.ofSeconds(2).toMillis();
    private static final long FAILED_TIMER_DELAY = Duration.ofMinutes(10).toMillis();
    private static final long DELETION_MEMORY = Duration.ofDays(7).toMillis();

    private final Step step;
    private boolean planning;

    public Commands(Step step) {
        this.step = step;
    }

    /** Whether a failure came from the planning that follows an event, and not from the event itself. */
    public boolean wasPlanning() {
        return planning;
    }

    /** With {@code failedPlanning}, the event is applied and nothing is planned. */
    public Receipt submit(Event event, Command.Submit command, @Nullable Refusal failedPlanning) {
        if (event.type() == Event.Type.IMPORT) {
            return new Importer(step, event, command).apply();
        }
        Optional<Session> existing = addressee(event, command.traceparent());
        Optional<Receipt> duplicate = existing.flatMap(session -> duplicate(session, event));
        byte[] deletion = event.type() == Event.Type.DELETE && event.eventId() != null
                ? Keys.deletion(step.sessionId(), event.eventId())
                : null;
        if (duplicate.isPresent() || (deletion != null && step.changes().get(deletion) != null)) {
            return duplicate.orElseGet(() -> new Receipt(Outcome.DUPLICATE, event.eventId(), 0, 0, null));
        }
        long version = existing.map(session -> session.header().activity().getVersion())
                .orElse(0L);
        if (event.ifVersion() != null && event.ifVersion() != version) {
            throw new Refusal(
                    Refusal.Code.VERSION_CONFLICT,
                    "`if_version` is " + event.ifVersion() + ", and the session's version is " + version);
        }
        if (event.type() == Event.Type.DELETE && (existing.isPresent() || event.create())) {
            existing.ifPresent(this::delete);
            if (deletion != null) {
                step.changes().put(deletion, Stored.NOTHING);
                step.changes()
                        .put(Keys.timed(Keys.DELETION_EXPIRY, step.now() + DELETION_MEMORY, deletion), Stored.NOTHING);
            }
            return new Receipt(Outcome.DELETED, event.eventId(), 0, 0, null);
        }
        Session session = existing.orElseGet(() -> create(event, command));
        if (event.format() != null && !event.format().equals(session.header().format())) {
            throw new Refusal(
                    Refusal.Code.WRONG_FORMAT,
                    "`format` is " + event.format() + ", and the session's format is "
                            + session.header().format());
        }
        if (event.type() == Event.Type.HISTORY) {
            return new HistoryHandler(step, session, event).apply(command.offset());
        }
        Receipt receipt = new EventHandler(session, event).apply(Math.max(version, command.offset()) + 1);
        if (event.eventId() != null) {
            step.changes().put(Keys.event(session.log().owner(), event.eventId()), Receipts.encodeSeen(receipt));
        }
        planning = failedPlanning == null;
        if (planning) {
            new Compaction(session).runIfDue();
        }
        session.save(0, failedPlanning);
        return receipt;
    }

    /** An event for a conversation's id goes to its main line, unless it names its own place. */
    private Optional<Session> addressee(Event event, @Nullable String traceparent) {
        Optional<Session> named = step.session(step.sessionId(), traceparent);
        StoredConversation place = named.map(session -> session.header().setup().getConversation())
                .orElse(StoredConversation.getDefaultInstance());
        if (event.type() == Event.Type.HISTORY && place.getBranch() > 0) {
            throw new Refusal(Refusal.Code.INVALID_SESSION_ID, "the session is a branch; name its conversation");
        }
        return place.getMain().isEmpty() || event.history() != null
                ? named
                : step.session(step.sessionId() + place.getMain(), traceparent);
    }

    /** The sessions of a conversation share their items, so they go together. */
    private void delete(Session session) {
        if (!session.header().setup().hasConversation()) {
            session.delete();
            return;
        }
        String id = session.header().setup().getConversation().getId();
        Conversation conversation = new Conversation(
                id,
                step.header(id).orElseThrow(),
                step.changes(),
                step.settings().limits());
        conversation
                .suffixes()
                .forEach(suffix -> session.other(conversation.session(suffix)).delete());
        session.other(conversation.session("")).delete();
    }

    private Session create(Event event, Command.Submit command) {
        if (!event.creates()) {
            String cause = event.create()
                    ? "the event has no items, system, tools or policy to start it"
                    : "`create` is false";
            throw new Refusal(Refusal.Code.SESSION_NOT_FOUND, "the session does not exist, and " + cause);
        }
        Format format = Objects.requireNonNullElse(event.format(), Format.chat());
        return new Session(
                step,
                step.sessionId(),
                Header.of(command.offset(), format, step.settings().defaults()),
                command.traceparent());
    }

    private Optional<Receipt> duplicate(Session session, Event event) {
        String eventId = event.eventId();
        byte[] seen = eventId == null
                ? null
                : step.changes().get(Keys.event(session.log().owner(), eventId));
        if (eventId == null || seen == null) {
            return Optional.empty();
        }
        Receipt first = Receipts.decodeSeen(eventId, seen);
        boolean same = first.itemCount() == event.items().size();
        for (int i = 0; same && i < first.itemCount(); i++) {
            same = session.log()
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

    public Output.Verdict answer(CompactionResult result, @Nullable String traceparent) {
        Header header = step.header(step.sessionId()).orElse(null);
        if (header == null) {
            // The session is gone, but its tenant has paid.
            if (result.usage() != null) {
                Account paid = Accounting.ofSummary(
                        result.usage(), step.settings().defaults().spending());
                step.outputs().add(new Output.Accounted(step.sessionId(), false, paid));
            }
            return Output.Verdict.STALE;
        }
        StoredRequest pending = header.work().getPending();
        Session session = new Session(
                step,
                step.sessionId(),
                header,
                traceparent == null && pending.hasTraceparent() ? pending.getTraceparent() : traceparent);
        if (session.book(session.accounting().result(result))) {
            session.saveWithTimer(header.activity().getTimer());
        }
        if (!pending.getId().equals(result.requestId())) {
            return Output.Verdict.STALE;
        }
        Results.Judgement judgement = session.judge(result);
        Plan.Hide plan = judgement.plan();
        if (plan != null
                && plan.cause().reason() == Reason.MANUAL
                && !judgement.work().hasGoal()) {
            new Compaction(session).cutInEmergency(); // Under `auto_compact: false`, nothing else would clip.
        }
        if (judgement.verdict() != Output.Verdict.STALE || !judgement.work().hasPending()) {
            new Compaction(session).runIfDue();
            session.save(0, null);
        }
        return judgement.verdict();
    }

    /** No session expires or counts as idle while {@code inputLags}, since its next event may be among those that wait. */
    public void fireTimer(boolean inputLags) {
        Session session = firing();
        if (Timers.expiryDue(session.header()) <= step.now() && !inputLags) {
            delete(session);
            return;
        }
        if (Timers.retryDue(session.header()) <= step.now()) {
            session.send(session.requests().retry());
        }
        if (Timers.idleDue(session.header()) <= step.now() && !inputLags) {
            new Compaction(session).startIdle();
        }
        new Compaction(session).runIfDue();
        session.save(step.now() + (inputLags ? EXPIRY_RECHECK : 1), null);
    }

    /** Leaves a session whose timer failed as it was, to try again later. */
    public void postponeTimer() {
        firing().saveWithTimer(step.now() + FAILED_TIMER_DELAY);
    }

    private Session firing() {
        Session session = step.session(step.sessionId(), null).orElseThrow();
        session.setTimer(0);
        return session;
    }
}
