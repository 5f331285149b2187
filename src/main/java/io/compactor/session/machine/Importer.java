package io.compactor.session.machine;

import com.google.protobuf.ByteString;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.session.Command;
import io.compactor.session.Receipt;
import io.compactor.session.copy.ImportPart;
import io.compactor.session.copy.Line;
import io.compactor.session.copy.Origin;
import io.compactor.session.state.Appender;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Pins;
import io.compactor.session.state.PromptPart;
import io.compactor.session.state.Receipts;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.ViewRules;
import io.compactor.session.store.Changes;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Purge;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredOrigin;
import io.compactor.session.store.proto.StoredStage;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Applies one part of a fork or an import. Until the last part, the session's header lies under a key that no reader
 * knows, and a purge waits for it in case its sender is gone. Throws {@link Refusal}.
 */
final class Importer {
    private static final long PATIENCE = Duration.ofMinutes(15).toMillis();
    private static final int LONGEST_EVENT_ID = 256;

    private final Step step;
    private final Changes changes;
    private final Event event;
    private final Command.Submit command;
    private final ImportPart part;
    private final byte[] key;
    private final StoredStage.Builder stage;

    Importer(Step step, Event event, Command.Submit command) {
        this.step = step;
        this.changes = step.changes();
        this.event = event;
        this.command = command;
        this.part = ImportPart.of(event);
        this.key = Keys.stage(step.sessionId(), part.stage());
        byte[] stored = changes.get(key);
        this.stage = stored == null ? StoredStage.newBuilder() : Stored.STAGE.read(stored).toBuilder();
    }

    Receipt apply() {
        Optional<Header> existing = step.header(step.sessionId());
        if (existing.isPresent()) {
            return madeAlready(existing.get());
        }
        if (part.number() < stage.getParts()) {
            return receipt(Receipt.Outcome.APPLIED, stage.getParts());
        }
        Session session = resume();
        boolean done = stage.getCutting() || applyTo(session);
        ImportPart.Last last = part.last();
        if (done && last != null) {
            done = fit(session, last);
        }
        step.outputs().clear(); // A checkpoint that is replayed is no compaction to count.
        if (done && last != null) {
            reveal(session, last);
        } else {
            park(session, done);
        }
        return receipt(Receipt.Outcome.APPLIED, part.number() + (done ? 1 : 0));
    }

    private Receipt madeAlready(Header header) {
        StoredOrigin origin =
                Origin.stored(changes, step.sessionId(), header).orElse(StoredOrigin.getDefaultInstance());
        if (origin.getStage().equals(part.stage())) {
            return receipt(Receipt.Outcome.APPLIED, part.number() + 1);
        }
        if (origin.hasEventId() && origin.getEventId().equals(event.eventId())) {
            return receipt(Receipt.Outcome.DUPLICATE, part.number() + 1);
        }
        throw new Refusal(Refusal.Code.SESSION_EXISTS, "the session " + Refusal.quoted(step.sessionId()) + " exists");
    }

    private Session resume() {
        boolean isNew = stage.getHeader().isEmpty();
        Header header = isNew
                ? Header.of(
                        command.offset(),
                        Objects.requireNonNullElse(event.format(), Format.chat()),
                        step.settings().defaults())
                : Header.decode(stage.getHeader().toByteArray());
        Session session = new Session(step, step.sessionId(), header, command.traceparent());
        byte[] purge =
                Keys.timed(Keys.PURGE, stage.getExpiresAt(), session.log().owner());
        if (part.number() != stage.getParts() || (!isNew && !Arrays.equals(changes.get(purge), Purge.START))) {
            throw new Refusal(
                    Refusal.Code.VERSION_CONFLICT, "the import was given up after a long pause; start it again");
        }
        if (!isNew) {
            changes.delete(purge);
            changes.delete(Keys.timed(Keys.DELETION_EXPIRY, stage.getExpiresAt(), key));
            changes.delete(key);
        }
        return session;
    }

    /** Returns false if the checkpoint needs another command. No item is stored then. */
    private boolean applyTo(Session session) {
        Header before = session.header();
        session.receive(event, Math.max(before.activity().getVersion(), command.offset()) + 1);
        session.makeDormant();
        boolean changed = session.replace(PromptPart.SYSTEM, event.system());
        changed |= session.replace(PromptPart.TOOLS, event.tools());
        if (before.counts().getLastSeq() == 0 && before.generation().getNumber() == 0) {
            session.open();
        } else if (changed || !ViewRules.of(session.header()).equals(ViewRules.of(before))) {
            session.changePrompt(session.header().promptSize().minus(before.promptSize()));
        }
        if (part.checkpoint() != null) {
            CutReplay.Outcome outcome = new CutReplay(session, part.checkpoint()).apply();
            if (outcome == CutReplay.Outcome.UNFINISHED) {
                return false;
            }
            stage.setInexact(outcome == CutReplay.Outcome.INEXACT);
        }
        append(session);
        return true;
    }

    private void append(Session session) {
        List<Item> items =
                Appender.read(session.header().format(), event.items(), event.trees(), "items", "the session's");
        List<Entry> appended = new ArrayList<>();
        List<Long> pinned = new ArrayList<>();
        List<Long> released = new ArrayList<>();
        int end = 0;
        for (ImportPart.Counted counted : part.runs()) {
            Line.Run run = counted.of();
            int start = end;
            end += counted.count();
            // Only an export knows what a response answered once there has been a checkpoint.
            boolean known = part.replays() || session.header().generation().getNumber() == 0;
            boolean current = known && !run.stale() && !stage.getInexact();
            List<Entry> entries = session.append(new Appender(session.log(), run.eventId(), current)
                    .append(items.subList(start, end), event.trees().subList(start, end), 0));
            appended.addAll(entries);
            Stored.ifPresent(run.eventId(), id -> remember(session, id, entries));
            for (Entry entry : entries) {
                if (Objects.equals(run.pin(), true)) {
                    pinned.add(entry.group());
                } else if (run.pin() != null && entry.role().instructs()) {
                    released.add(entry.seq());
                }
            }
        }
        if (!pinned.isEmpty() || !released.isEmpty()) {
            Pins pins = session.log().pins();
            session.changePins(
                    new Pins(
                            pins.groups().plus(Seqs.of(pinned)), pins.released().plus(Seqs.of(released))),
                    true);
        }
        if (!pinned.isEmpty() && !part.replays()) {
            new Pinning(session).requireRoom(List.of());
        }
        if (!part.replays()) {
            new EventHandler(session, event).followProvider(appended);
        }
    }

    /** So that a retry of an event is a duplicate in the copy too. One event's items may come in several runs. */
    private void remember(Session session, String eventId, List<Entry> entries) {
        if (eventId.isEmpty() || eventId.codePointCount(0, eventId.length()) > LONGEST_EVENT_ID) {
            throw new Refusal(Refusal.Code.INVALID_FIELD, "`event_id` must be a string of 1 to 256 characters");
        }
        byte[] seenKey = Keys.event(session.log().owner(), eventId);
        byte[] seen = changes.get(seenKey);
        long first = entries.get(0).seq();
        int count = entries.size();
        if (seen != null) {
            Receipt earlier = Receipts.decodeSeen(eventId, seen);
            if (earlier.firstSeq() + earlier.itemCount() != first) {
                throw new Refusal(
                        Refusal.Code.EVENT_ID_CONFLICT, "`event_id` " + Refusal.quoted(eventId) + " is there twice");
            }
            first = earlier.firstSeq();
            count += earlier.itemCount();
        }
        changes.put(seenKey, Receipts.encodeSeen(new Receipt(Receipt.Outcome.APPLIED, eventId, first, count, null)));
    }

    /** Returns false if the cut needs another command. */
    private boolean fit(Session session, ImportPart.Last last) {
        Line.Measure measure = last.measure();
        if (measure != null && !stage.getCutting()) {
            long tokens = stage.getInexact() ? 0 : measure.tokens();
            Header header = session.header();
            session.measure(header.meter()
                    .copying(measure.ratio(), measure.scale(), measure.overheadTokens(), tokens, header.size()));
        }
        session.loadView();
        new Compaction(session).runIfDue();
        stage.setCutting(true);
        return !session.header().generation().getCutContinues();
    }

    private void reveal(Session session, ImportPart.Last last) {
        StoredOrigin.Builder origin = StoredOrigin.newBuilder()
                .setStage(part.stage())
                .setRequestHash(last.requestHash())
                .setDropped(ByteString.copyFrom(last.dropped().bytes()));
        Stored.ifPresent(event.eventId(), origin::setEventId);
        changes.put(Origin.key(step.sessionId(), session.header()), Stored.ORIGIN.write(origin.build()));
        session.reveal();
    }

    private void park(Session session, boolean done) {
        long expiresAt = step.now() + PATIENCE;
        stage.setHeader(ByteString.copyFrom(session.encodedHeader()))
                .setParts(part.number() + (done ? 1 : 0))
                .setExpiresAt(expiresAt);
        changes.put(key, Stored.STAGE.write(stage.build()));
        changes.put(Keys.timed(Keys.DELETION_EXPIRY, expiresAt, key), Stored.NOTHING);
        changes.put(Keys.timed(Keys.PURGE, expiresAt, session.log().owner()), Purge.START);
    }

    private Receipt receipt(Receipt.Outcome outcome, long partsDone) {
        return new Receipt(outcome, event.eventId(), 0, 0, null, partsDone, null);
    }
}
