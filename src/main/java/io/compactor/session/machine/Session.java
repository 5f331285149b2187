package io.compactor.session.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.CompactionResult;
import io.compactor.records.Event;
import io.compactor.records.Reason;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.records.Source;
import io.compactor.records.cost.Account;
import io.compactor.session.Output;
import io.compactor.session.Output.Window.Cause;
import io.compactor.session.SessionSettings;
import io.compactor.session.plan.Budgets;
import io.compactor.session.plan.CostTrigger;
import io.compactor.session.plan.Layout;
import io.compactor.session.plan.LoadedView;
import io.compactor.session.plan.Plan;
import io.compactor.session.plan.Planner;
import io.compactor.session.plan.Savings;
import io.compactor.session.query.Contexts;
import io.compactor.session.rounds.Requests;
import io.compactor.session.rounds.Results;
import io.compactor.session.state.Appender;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.state.Meter;
import io.compactor.session.state.Pins;
import io.compactor.session.state.PromptPart;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import io.compactor.session.state.StoredLog;
import io.compactor.session.state.ViewRules;
import io.compactor.session.store.Changes;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Purge;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredActivity;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.session.store.proto.StoredCounts;
import io.compactor.session.store.proto.StoredGeneration;
import io.compactor.session.store.proto.StoredPromptPart;
import io.compactor.session.store.proto.StoredView;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.RawJson;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One session during one command, and the only class that changes its header. Others work out new parts of the header
 * and plans; this class takes them in, and holds the writes and the outputs that follow.
 */
final class Session {
    private final Step step;
    private final StoredLog log;
    private final Changes changes;
    private final SessionSettings settings;
    private final List<Output> outputs;
    private final long now;
    private final @Nullable String traceparent;
    private final Header before;
    private Header header;
    private final EnumSet<Cause> publishFor = EnumSet.noneOf(Cause.class);
    private boolean floorMoved;

    Session(Step step, String id, Header header, @Nullable String traceparent) {
        this.step = step;
        this.before = header;
        this.header = header;
        this.changes = step.changes();
        this.settings = step.settings();
        this.outputs = step.outputs();
        this.now = step.now();
        this.traceparent = traceparent;
        this.log = new StoredLog(id, this::header, changes, settings.limits(), step.prepared());
    }

    Header header() {
        return header;
    }

    StoredLog log() {
        return log;
    }

    /** Whether this command has added or released an instruction or a pin. */
    boolean floorMoved() {
        return floorMoved;
    }

    /** Whether this command has started a generation. */
    boolean hasNewGeneration() {
        return header.generation().getNumber() != before.generation().getNumber();
    }

    /** Takes note of an event, and of the metadata, model and policy that it sets. */
    void receive(Event event, long version) {
        StoredActivity.Builder activity = header.activity().toBuilder()
                .setVersion(version)
                .clearLastEventId()
                .clearDormant();
        Stored.ifPresent(event.eventId(), activity::setLastEventId);
        SetupChange change = SetupChange.of(event, header, settings, now);
        header = header.with(activity.setLastEventAt(now)
                        .setUpdatedAt(now)
                        .setUnpublished(true)
                        .clearIdle())
                .with(change.setup())
                .with(change.counts())
                .with(change.work());
        publishIf(event.publish(), Cause.REQUEST);
    }

    /** Stores a changed {@code system} or {@code tools}, and returns whether it was one. The count does not have it yet. */
    boolean replace(PromptPart part, @Nullable RawJson value) {
        RawJson old = value == null ? null : log.prompt(part);
        if (value == null || (old != null && value.sameValue(old))) {
            return false;
        }
        if (old != null) {
            changes.delete(part.key(log.owner(), part.in(header.setup()).getVersion()));
        }
        long version = header.activity().getVersion();
        changes.put(part.key(log.owner(), version), Stored.PROMPT_PART.write(Stored.bytes(value.bytes())));
        header = header.with(part.replacedIn(header.setup(), value, version));
        return true;
    }

    /** Counts the prompt of a session that had nothing before, which starts no generation. */
    void open() {
        header = header.with(counts().setSize(header.promptSize().stored()))
                .with(header.generation().toBuilder()
                        .setView(ViewRules.of(header).stored()));
        if (SessionIds.isReserved(log.sessionId()) && before.activity().getVersion() == 0) {
            header = header.with(header.setup().toBuilder().setInternal(true));
        }
    }

    /** Starts a generation for a changed prompt or changed rules. Under the same rules it reads no item. */
    void changePrompt(Size growth) {
        header = header.with(header.account().toBuilder().clearLastCall());
        if (!header.view().equals(ViewRules.of(header))) {
            header = header.with(counts().setSize(header.size().plus(growth).stored()));
            apply(planner().layingOutAgain(Reason.INSTRUCTIONS));
            return;
        }
        long tokensBefore = header.tokens();
        Checkpoint base = log.checkpoint();
        resize(growth, header.size().plus(growth).minus(new Size(header.counts().getFreshThinking(), 0, 0)));
        header = header.with(header.generation().toBuilder().setNumber(base.generation() + 1));
        store(base.continued(now, tokensBefore, header.tokens(), header.counts().getLastSeq()));
    }

    private void resize(Size promptGrowth, Size size) {
        Size floor = header.floor().equals(Size.ZERO)
                ? header.promptSize()
                : header.floor().plus(promptGrowth);
        header = header.with(counts().setSize(size.stored())
                .setFloor(floor.stored())
                .setMeter(header.meter().withOtherPrompt(size.tokens()).stored()));
        floorMoved = true;
    }

    List<Entry> append(Appender.Appended appended) {
        for (Entry entry : appended.entries()) {
            changes.put(Keys.owned(Keys.ITEM, log.owner(), entry.seq()), entry.encode());
            floorMoved |= entry.role().instructs();
        }
        header = header.with(appended.counts());
        if (header.policy().spending().compactByCost()) {
            long readable =
                    header.account().getReadableTokens() + CostTrigger.of(log).readable(appended.entries());
            header = header.with(header.account().toBuilder().setReadableTokens(readable));
        }
        return appended.entries();
    }

    Accounting accounting() {
        return new Accounting(log, now);
    }

    /** Returns whether the account has changed. The service's own state keeps none. */
    boolean book(Accounting accounting) {
        if (accounting.added().equals(Account.NONE) || header.setup().getInternal()) {
            return false;
        }
        header = header.with(accounting.stored());
        outputs.add(new Output.Accounted(log.sessionId(), header.account().getObserved(), accounting.added()));
        return true;
    }

    void observe(boolean observed, boolean pricesDigests) {
        header = header.with(header.account().toBuilder().setObserved(observed).setPricesDigests(pricesDigests));
    }

    void markIdle() {
        header = header.with(header.activity().toBuilder().setIdle(true));
    }

    void measure(Meter meter) {
        header = header.with(counts().setMeter(meter.stored()));
    }

    void rewind(Rewinder rewinder) {
        header = header.with(rewinder.counts()).with(rewinder.work());
        Plan.Hide plan = rewinder.plan();
        header = header.with(counts().setPairing(Rewinder.pairing(plan.layout().view(), header)));
        apply(plan);
    }

    /** Another session of this one's conversation, in the same command. */
    Session other(Log of) {
        return new Session(step, of.sessionId(), of.header(), traceparent);
    }

    Session branch(String id, Brancher brancher) {
        Header start = Header.of(0, header.format(), header.policy())
                .with(brancher.setup())
                .with(brancher.generation())
                .with(brancher.counts())
                .with(brancher.work())
                .with(brancher.account());
        Session branch = new Session(step, id, start, traceparent);
        branch.store(brancher.pins());
        branch.inherit(brancher);
        return branch;
    }

    /** Counts the view that a new branch starts with. If that is due for a summary, one of the parent's may serve. */
    private void inherit(Brancher brancher) {
        LoadedView view = loadView();
        long thinking = brancher.freshThinking(view.tail());
        Size size = new Layout(view, view.history()).size().plus(new Size(thinking, 0, 0));
        Meter meter = header.meter().inNewGeneration(size.tokens());
        header = header.with(counts().setSize(size.stored())
                .setFreshThinking(thinking)
                .setMeter(meter.stored())
                .setPairing(Rewinder.pairing(view, header)));
        if (Budgets.of(log).atTrigger() || header.generation().getSummaryPending()) {
            brancher.laterCheckpoint().ifPresent(this::adopt);
        }
    }

    /** It asks for no summary until {@link #receive} takes its next event. */
    void makeDormant() {
        header = header.with(header.activity().toBuilder().setDormant(true));
    }

    void withhold(Seqs instructions) {
        Seqs all = Seqs.of(header.work().getWithheld()).plus(instructions);
        header = header.with(header.work().toBuilder().setWithheld(all.stored()));
    }

    /** Replaces the view of the generation that this command has just started. */
    void showInstead(StoredView.Builder view, Collection<Entry> variants, Size size) {
        long generation = header.generation().getNumber();
        variants.forEach(
                entry -> changes.put(Keys.owned(Keys.VARIANT, log.owner(), generation, entry.seq()), entry.encode()));
        header = header.with(counts().setSize(size.stored())
                .setMeter(header.meter().inNewGeneration(size.tokens()).stored()));
        store(Checkpoint.of(
                generation,
                log.checkpoint().stored().toBuilder()
                        .setView(view)
                        .setTokensAfter(header.tokens())
                        .build()));
        log.forgetCheckpoint();
    }

    /** For a session that is kept out of sight between two commands, in place of {@link #save}. */
    byte[] encodedHeader() {
        return header.encode();
    }

    /** Saves such a session at last. */
    void reveal() {
        publishFor.add(Cause.IMPORT);
        save(0, null);
    }

    List<Ancestor> ancestors() {
        return Ancestor.of(log, step);
    }

    /** Starts a generation on an ancestor's checkpoint. */
    void adopt(Checkpoint later) {
        LoadedView view = new LoadedView(log, later.withOriginals(), log.branch());
        startGeneration(new Layout(view, later.history()), Checkpoint.Cause.of(Reason.REWIND, later.textSource()));
    }

    void joinConversation(StoredConversation.Builder place) {
        header = header.with(header.setup().toBuilder().setConversation(place));
    }

    /** A request's own system prompt and tools are counted and not stored, and start no generation. */
    void countSetting(Size setting) {
        Size growth = setting.minus(Size.of(header.setup().getSystem().getSize()));
        if (!growth.equals(Size.ZERO) && header.setup().getSystem().getVersion() == 0) {
            header = header.with(header.setup().toBuilder()
                    .setSystem(StoredPromptPart.newBuilder().setSize(setting.stored())));
            resize(growth, header.size().plus(growth));
        }
    }

    /** A conversation expires as a whole, once none of its sessions has had an event. */
    void keepAlive() {
        header = header.with(header.activity().toBuilder().setLastEventAt(now));
        saveWithTimer(Timers.next(header, now, 0));
    }

    /** Unless the pins {@code grew}, the floor on record may be too high, and is forgotten. */
    void changePins(Pins pins, boolean grew) {
        store(pins);
        floorMoved = true;
        header = header.with(
                grew ? counts().clearReplanAt() : counts().clearReplanAt().clearFloor());
    }

    void store(Pins pins) {
        byte[] key = Keys.owned(Keys.PINS, log.owner());
        changes.put(key, pins.encode(changes.get(key)));
    }

    /** Loads the current view, and records its floor. */
    LoadedView loadView() {
        LoadedView view = new LoadedView(log);
        header = header.with(counts().setFloor(view.floor().stored()));
        return view;
    }

    Planner planner() {
        return new Planner(loadView());
    }

    void apply(Plan plan) {
        if (plan instanceof Plan.Hide hide) {
            startGeneration(hide.layout(), hide.cause());
        } else if (plan instanceof Plan.Clear clear) {
            startGeneration(clear.layout(), Checkpoint.Cause.of(clear.reason(), Source.NONE));
        } else if (plan instanceof Plan.Summarize summarize) {
            StoredWork.Builder work = Requests.aiming(header.work(), summarize);
            work.getGoalBuilder().setHeadSeq(header.counts().getHeadSeq());
            header = header.with(work);
        } else if (plan instanceof Plan.Nothing nothing) {
            header = header.with(counts().setReplanAt(nothing.replanAt()))
                    .with(header.generation().toBuilder().clearCutContinues());
        } else {
            header = header.with(header.generation().toBuilder().clearCutContinues());
            header = header.work().hasPending()
                    ? header
                    : header.with(header.work().toBuilder().clearGoal());
        }
    }

    private void startGeneration(Layout layout, Checkpoint.Cause cause) {
        long tokensBefore = header.tokens();
        Checkpoint previous = log.checkpoint();
        Savings savings = Savings.of(layout);
        Reason reason = cause.reason();
        boolean compacts = reason != Reason.PIN && reason != Reason.INSTRUCTIONS;
        StoredCounts.Builder counts = layout.counts(header.counts());
        StoredGeneration.Builder generation =
                layout.generation(header.generation()).setSparedTokens(savings.spared());
        header = header.with(compacts && reason != Reason.REWIND ? counts.clearTurns() : counts)
                .with(
                        reason == Reason.EMERGENCY
                                ? generation.setCutContinues(layout.view().isPartial())
                                : generation);
        publishIf(compacts, reason == Reason.REWIND ? Cause.REWIND : Cause.COMPACTION);
        layout.newVariants()
                .forEach((seq, entry) -> changes.put(
                        Keys.owned(Keys.VARIANT, log.owner(), generation.getNumber(), seq), entry.encode()));
        if (!layout.view().pins().equals(log.pins())) {
            store(layout.view().pins());
        }
        Checkpoint checkpoint =
                layout.checkpoint(cause, now, tokensBefore, header).sparing(savings.hidden(), savings.spared());
        if (header.work().hasDraft()
                && header.work().getDraft().getThrough() <= layout.history().summarized()) {
            header = header.with(header.work().toBuilder().clearDraft());
        }
        if (!checkpoint.startsLike(previous)) {
            header =
                    header.with(Accounting.afterChange(header.account(), Savings.intact(layout, checkpoint), compacts));
        }
        store(checkpoint);
    }

    private void store(Checkpoint checkpoint) {
        changes.put(Keys.owned(Keys.CHECKPOINT, log.owner(), checkpoint.generation()), checkpoint.encode());
        header = header.with(counts().clearBeforeResponse().clearFreshThinking())
                .with(header.activity().toBuilder().setUpdatedAt(now).setUnpublished(true));
        Checkpoint.Cause cause = checkpoint.cause();
        outputs.add(new Output.Checkpointed(
                cause.reason(),
                cause.source(),
                checkpoint.stored().getTokensBefore(),
                checkpoint.stored().getTokensAfter()));
    }

    Requests requests() {
        return new Requests(log, header.work(), summarizer(), now);
    }

    SummarizerProfile summarizer() {
        return settings.profileOf(header.policy());
    }

    void finishGoal() {
        Requests.Finished finished = requests().finish();
        header = header.with(finished.work());
        finished.plan().ifPresent(this::apply);
    }

    void requestNextRound() {
        send(requests().nextRound(traceparent));
    }

    void send(Requests.Next next) {
        header = header.with(next.work());
        Stored.ifPresent(next.attempt(), outputs::add);
    }

    void cancelRequests() {
        header = header.with(Requests.cancelled(header.work()));
    }

    /** Takes a result of the request that is out. */
    Results.Judgement judge(CompactionResult result) {
        Results.Judgement judgement = new Results(log, header.work(), summarizer(), now).judge(result);
        header = header.with(judgement.work());
        Stored.ifPresent(judgement.plan(), this::apply);
        return judgement;
    }

    /**
     * Ends the command: sets the status, publishes the window if that is due, sets the timer, and writes the header.
     *
     * @param earliestExpiry lets expiry wait while the input lags
     * @param failedPlanning if given, the window is not built, since that may be what failed
     */
    void save(long earliestExpiry, @Nullable Refusal failedPlanning) {
        header = header.with(Statuses.of(log, failedPlanning));
        publishIf(header.status() != before.status(), Cause.STATUS);
        publishIf(Timers.publishDue(header) <= now, Cause.IDLE);
        if (!publishFor.isEmpty() && failedPlanning == null) {
            header = header.with(header.activity().toBuilder().clearUnpublished());
            if (!SessionIds.isReserved(log.sessionId())) {
                outputs.add(new Output.Window(
                        log.sessionId(), new Contexts(log).window(), traceparent, Collections.min(publishFor)));
            }
        }
        if (header.setup().getConversation().getBranch() > 0) {
            outputs.add(new Output.Changed(
                    List.of(log.sessionId(), header.setup().getConversation().getId())));
        }
        indexBacklog(Statuses.backlogValue(header));
        saveWithTimer(Timers.next(header, now, earliestExpiry));
    }

    private void publishIf(boolean holds, Cause cause) {
        if (holds) {
            publishFor.add(cause);
        }
    }

    void saveWithTimer(long due) {
        setTimer(due);
        changes.put(Keys.named(Keys.HEADER, log.sessionId()), header.encode());
    }

    /** Removes the session at once. What it stored is purged later, in slices. */
    void delete() {
        changes.delete(Keys.named(Keys.HEADER, log.sessionId()));
        indexBacklog(null);
        setTimer(0);
        changes.put(Keys.timed(Keys.PURGE, now, log.owner()), Purge.START);
        if (!header.setup().getInternal()) {
            outputs.add(new Output.Window(log.sessionId(), null, traceparent));
        }
    }

    /** 0 is for no timer. */
    void setTimer(long due) {
        long old = header.activity().getTimer();
        byte[] id = log.sessionId().getBytes(UTF_8);
        if (old != due && old != 0) {
            changes.delete(Keys.timed(Keys.TIMER, old, id));
        }
        if (old != due && due != 0) {
            changes.put(Keys.timed(Keys.TIMER, due, id), Stored.NOTHING);
        }
        header = header.with(header.activity().toBuilder().setTimer(due));
    }

    private void indexBacklog(byte @Nullable [] value) {
        if (!Arrays.equals(value, Statuses.backlogValue(before))) {
            changes.set(Keys.named(Keys.BACKLOG, log.sessionId()), value);
        }
    }

    private StoredCounts.Builder counts() {
        return header.counts().toBuilder();
    }
}
