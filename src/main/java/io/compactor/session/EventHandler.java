package io.compactor.session;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Event;
import io.compactor.records.EventReader;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.records.Refusal;
import io.compactor.records.Source;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import io.compactor.transcript.Tokens;
import io.compactor.transcript.tokens.Tools;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Applies one event, which is new and whose conditions hold, to its session. Throws {@link Refusal}. */
final class EventHandler {
    private final Session session;
    private final Header header;
    private final Event event;

    EventHandler(Session session, Event event) {
        this.session = session;
        this.header = session.header;
        this.event = event;
    }

    /** Returns the entries that the event appended. */
    List<Entry> apply(long version) {
        long generation = header.generation;
        boolean untouched = header.lastSeq == 0 && header.system == null && header.tools == null;
        header.version = version;
        header.lastEventId = event.eventId();
        header.lastEventAt = session.now;
        header.updatedAt = session.now;
        header.unpublished = true;
        session.publishes = event.publish();
        mergeMetadata();
        ViewRules rules = ViewRules.of(header);
        changeModel();
        changePolicy();
        boolean rulesChanged = !ViewRules.of(header).equals(rules);
        Size partsBefore = header.standingSize();
        boolean systemChanged = replace(Log.SYSTEM, event.system());
        boolean toolsChanged = replace(Log.TOOLS, event.tools());

        if (event.type() == Event.Type.REWIND) {
            new Rewinder(session).rewind(existing(event.to()), event.summarize());
        } else if (untouched) {
            header.size = header.standingSize();
            header.view = ViewRules.of(header);
        }
        boolean current =
                header.generation == generation && Objects.requireNonNullElse(event.generation(), 0L) == generation;
        List<Entry> appended = new Appender(session, event, current).append();

        // The items and their usage answer the context as it was, so a changed prompt takes effect after them.
        if ((systemChanged || toolsChanged || rulesChanged) && !untouched && event.type() != Event.Type.REWIND) {
            session.changePrompt(header.standingSize().minus(partsBefore));
        }
        if (Objects.equals(event.pin(), true)) {
            new Pinning(session).set(appended, true);
        } else if (Objects.equals(event.pin(), false)) {
            new Pinning(session).release(appended);
        }
        followProvider(appended);
        switch (event.type()) {
            case COMPACT -> new Planner(session).compactNow(event.instructions());
            case PIN, UNPIN ->
                new Pinning(session)
                        .set(
                                session.log.entries(Seqs.of(event.seqs().stream()
                                        .map(this::existing)
                                        .toList())),
                                event.type() == Event.Type.PIN);
            case APPEND, REWIND, DELETE -> {}
        }
        return appended;
    }

    private long existing(long seq) {
        if (seq > header.lastSeq) {
            throw new Refusal(
                    Refusal.Code.UNKNOWN_SEQ, "the session has no item " + seq + "; its last seq is " + header.lastSeq);
        }
        return seq;
    }

    private void mergeMetadata() {
        header.metadata.putAll(event.metadata());
        if (header.metadata.size() > EventReader.MOST_METADATA_ENTRIES) {
            throw new Refusal(
                    Refusal.Code.INVALID_FIELD,
                    "`metadata` would give the session more than " + EventReader.MOST_METADATA_ENTRIES + " entries");
        }
    }

    private void changeModel() {
        if (event.model() == null || event.model().equals(header.model)) {
            return;
        }
        header.model = event.model();
        Work.Pending pending = header.work.pending;
        if (pending != null && pending.contextThrough > 0) {
            header.work.pending = null; // Its answer could be an item that only the old model reads.
        }
    }

    private void changePolicy() {
        JsonNode changes = event.policy();
        Policy before = header.policy;
        Policy after = changes == null ? before : before.with(changes);
        if (after.equals(before)) {
            return;
        }
        header.policy = after;
        header.meter.addOverhead(after.overheadTokens() - (int) header.meter.overhead(before.overheadTokens()));
        header.replanAt = 0;
        if (!after.summarizer().equals(before.summarizer())) {
            session.settings.checkSummarizer(after);
            header.work.pending = null;
            header.work.roundCeiling = 0;
        }
        Work.Pending pending = header.work.pending;
        if (pending != null && !pending.out && !Objects.equals(after.maxCallsPerHour(), before.maxCallsPerHour())) {
            pending.due = session.now;
        }
    }

    /** Stores a changed {@code system} or {@code tools}, and returns whether it was one. */
    private boolean replace(int which, @Nullable RawJson value) {
        if (value == null) {
            return false;
        }
        Log log = session.log;
        Header.Standing old = which == Log.SYSTEM ? header.system : header.tools;
        if (old != null) {
            if (value.sameValue(Objects.requireNonNull(log.standing(which)))) {
                return false;
            }
            session.changes.delete(log.standingKey(which, old));
        }
        int tokens = which == Log.TOOLS ? Tools.tokens(value) : systemTokens(value);
        Header.Standing standing = new Header.Standing(header.version, new Size(tokens, tokens / 2, value.length()));
        session.changes.put(log.standingKey(which, standing), Stored.PROMPT_PART.write(Stored.bytes(value.bytes())));
        if (which == Log.SYSTEM) {
            header.system = standing;
        } else {
            header.tools = standing;
        }
        return true;
    }

    private static int systemTokens(RawJson system) {
        JsonNode tree = system.tree();
        return Tokens.of(tree.isTextual() ? tree.textValue() : system.toString());
    }

    /** A provider's compaction item hides all before its group, until the session moves to another model. */
    private void followProvider(List<Entry> appended) {
        Entry item = null;
        for (Entry entry : appended) {
            item = entry.role() == Role.COMPACTION ? entry : item;
        }
        if (item != null) {
            header.work.cancel();
            Survey survey = session.survey();
            History history = new HistoryWriter(survey)
                    .hide(survey.branch.before(item.group()))
                    .having(item.seq())
                    .boundTo(new History.Bound(header.model, item.seq(), null));
            session.begin(new Layout(survey, history), Checkpoint.Cause.of(Reason.PROVIDER, Source.PROVIDER));
        } else if (header.bound && event.model() != null) {
            History.Bound bound = session.log.checkpoint().history().bound();
            if (bound != null && !event.model().equals(bound.model())) {
                Survey survey = session.survey();
                History history = survey.base.history().boundTo(null);
                session.begin(new Layout(survey, history), Checkpoint.Cause.of(Reason.PROVIDER, Source.LOCAL));
            }
        }
    }
}
