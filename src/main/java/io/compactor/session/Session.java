package io.compactor.session;

import io.compactor.records.Context;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One session during one command: its state, the writes so far, and what is to be published. */
final class Session {
    final Log log;
    final Header header;
    final Changes changes;
    final SessionSettings settings;
    final List<Output> outputs;
    final long now;
    final @Nullable String traceparent;
    /** Whether this command publishes a window. */
    boolean publishes;
    /** Whether this command has added or released an instruction or a pin. */
    boolean floorMoved;

    /** Why this command's usage does not count. */
    Context.@Nullable Problem usageIgnored;

    Session(
            String id,
            Header header,
            Changes changes,
            SessionSettings settings,
            List<Output> outputs,
            long now,
            @Nullable String traceparent) {
        this.log = new Log(id, header, changes::get, null, settings.limits());
        this.header = header;
        this.changes = changes;
        this.settings = settings;
        this.outputs = outputs;
        this.now = now;
        this.traceparent = traceparent;
    }

    Budgets budgets() {
        return new Budgets(header, settings.limits());
    }

    Survey survey() {
        return new Survey(log, settings.limits(), log.checkpoint(), log.branch());
    }

    /** Starts a generation with the same history, for a change that concerns only what is kept around it. */
    void restart(Reason reason) {
        Survey survey = survey();
        begin(
                new Layout(survey, new HistoryWriter(survey).withoutOldSecrets(survey.base.history())),
                Checkpoint.Cause.of(reason, sourceOf(survey.base)));
    }

    /** Starts a generation for a changed {@code system} or {@code tools}. Under the same rules it reads no item. */
    void changePrompt(Size growth) {
        if (!header.view.equals(ViewRules.of(header))) {
            header.size = header.size.plus(growth);
            restart(Reason.INSTRUCTIONS);
            return;
        }
        long before = header.tokens();
        Checkpoint base = log.checkpoint();
        header.size = header.size.plus(growth).minus(new Size(header.freshThinking, 0, 0));
        header.floor = header.floor.equals(Size.ZERO) ? header.standingSize() : header.floor.plus(growth);
        header.meter.continueGeneration(header.size.tokens());
        floorMoved = true;
        open(base.continued(now, before, header.tokens(), header.lastSeq, sourceOf(base)));
    }

    /** The source of a checkpoint that takes over the text of {@code base}. */
    static Source sourceOf(Checkpoint base) {
        return base.history().hidden() == 0 ? Source.NONE : base.cause().source();
    }

    /** Makes a layout the view of the next generation. */
    void begin(Layout layout, Checkpoint.Cause cause) {
        long before = header.tokens();
        long generation = header.generation + 1;
        header.size = layout.size();
        header.meter.startGeneration(header.size.tokens());
        Checkpoint checkpoint = new Checkpoint(
                generation,
                generation,
                cause,
                now,
                before,
                header.tokens(),
                layout.survey.branch,
                header.lastSeq,
                layout.history,
                layout.keptSeqs(),
                layout.variants(generation),
                layout.message,
                layout.note);
        layout.newVariants()
                .forEach((seq, entry) ->
                        changes.put(Keys.owned(Keys.VARIANT, log.owner, generation, seq), entry.encode()));
        header.view = ViewRules.of(header);
        header.reminderTokens = layout.reminderTokens();
        header.replanAt = 0;
        header.owed = layout.history.owed();
        header.bound = layout.history.bound() != null;
        header.otherModelsExtra = layout.otherModelsExtra();
        Reason reason = cause.reason();
        if (reason != Reason.PIN && reason != Reason.INSTRUCTIONS) {
            publishes = true;
            header.turns = reason == Reason.REWIND ? header.turns : 0;
        }
        open(checkpoint);
    }

    private void open(Checkpoint checkpoint) {
        changes.put(Keys.owned(Keys.CHECKPOINT, log.owner, checkpoint.generation()), checkpoint.encode());
        header.generation = checkpoint.generation();
        header.updatedAt = now;
        header.unpublished = true;
        header.beforeResponse = null;
        header.freshThinking = 0;
        outputs.add(new Output.Checkpointed(
                checkpoint.cause().reason(),
                checkpoint.cause().source(),
                checkpoint.tokensBefore(),
                checkpoint.tokensAfter()));
    }
}
