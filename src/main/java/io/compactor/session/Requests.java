package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionRequest.Kind;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Keeps one request out for as long as a session wants a summary, and sends its attempts when they are due. */
final class Requests {
    private static final long HOUR = Duration.ofHours(1).toMillis();
    /** Workers report their own timeouts, so silence means a lost record or a backlog, and is given a long time. */
    private static final long LEAST_WATCHDOG = Duration.ofMinutes(15).toMillis();

    private static final int MOST_DOUBLINGS = 6;

    private final Session session;
    private final Header header;
    private final Work work;

    Requests(Session session) {
        this.session = session;
        this.header = session.header;
        this.work = header.work;
    }

    /** Starts the next round, unless one is out or nothing is wanted. */
    void pursue() {
        if (work.pending != null || (work.goal == null && work.branchGoal == null && !header.owed)) {
            return;
        }
        if (session.budgets().hopeless) {
            work.goal = null;
            return;
        }
        History history = session.log.checkpoint().history();
        if (work.goal == null && header.owed) {
            Reason cause = session.log.checkpoint().cause().reason();
            work.goal = new Work.Goal(history.hidden(), cause == Reason.PROVIDER ? cause : Reason.EMERGENCY, null);
        }
        if (header.policy.summarizer().equals(Policy.DROP)) {
            drop(history);
            return;
        }
        Work.BranchGoal branch = work.branchGoal;
        Work.Goal goal = work.goal;
        Rounds rounds = new Rounds(session);
        if (branch != null) {
            start(rounds.next(newId(), Kind.BRANCH, branch.left()));
        } else if (goal != null) {
            long through = Math.max(goal.through(), history.hidden());
            start(rounds.next(newId(), Kind.HISTORY, session.log.branch().between(history.summarized(), through)));
        }
    }

    private void drop(History history) {
        Work.Goal goal = work.goal;
        work.cancel();
        if (goal != null) {
            Survey survey = session.survey();
            History dropped =
                    new HistoryWriter(survey).summarize(Math.max(goal.through(), history.hidden()), history.summary());
            session.begin(new Layout(survey, dropped), Checkpoint.Cause.of(goal.reason(), Source.NONE));
            if (goal.reason() == Reason.MANUAL || header.policy.autoCompact()) {
                new Planner(session).relieve();
            }
        }
    }

    /** Names the session, its incarnation and the request, so that no answer can be taken for another's. */
    private String newId() {
        String name = header.incarnation + "/" + ++work.requestsMade + "/" + session.log.sessionId;
        return "req_" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString().replace("-", "");
    }

    private void start(Work.Round round) {
        work.pending = new Work.Pending(round, session.now, session.traceparent);
        attempt(work.pending);
    }

    /** Sends the next attempt, if its retry or its watchdog is due. */
    void onTimer() {
        Work.Pending pending = work.pending;
        if (pending == null || pending.due > session.now) {
            return;
        }
        if (work.search.step == RefusalSearch.Step.CONTROL && !pending.out && pending.badAnswers > 0) {
            // The control's own text may be what was refused, so the next try is with another item.
            work.pending = null;
            pursue();
        } else {
            pending.silences += pending.out ? 1 : 0;
            attempt(pending);
        }
    }

    private void attempt(Work.Pending pending) {
        if (atHourlyCap()) {
            pending.due = work.recentCalls.get(0) + HOUR;
            return;
        }
        SummarizerProfile profile = session.settings.profileOf(header.policy);
        long watchdog = Math.max(LEAST_WATCHDOG, 3 * profile.timeout().toMillis());
        pending.attempt++;
        pending.out = true;
        pending.due = session.now + (watchdog << Math.min(pending.silences, MOST_DOUBLINGS));

        Rounds rounds = new Rounds(session);
        CompactionRequest request = rounds.request(pending, true);
        byte[] json = Json.bytes(request);
        if (json.length > session.settings.limits().maxValueBytes()) {
            request = rounds.request(pending, false);
            json = Json.bytes(request);
        }
        if (request.context() != null) {
            pending.contextThrough =
                    Math.max(pending.contextThrough, request.context().through());
        }
        session.outputs.add(new Output.Request(request, json, pending.traceparent));
    }

    /** Counts the attempt if it is not. The local summarizer costs nothing, and is not counted. */
    private boolean atHourlyCap() {
        Integer cap = header.policy.maxCallsPerHour();
        List<Long> calls = work.recentCalls;
        calls.removeIf(sent -> cap == null || sent + HOUR <= session.now);
        if (cap == null || session.settings.profileOf(header.policy).equals(SummarizerProfile.LOCAL)) {
            return false;
        }
        if (calls.size() >= cap) {
            return true;
        }
        calls.add(session.now);
        return false;
    }
}
