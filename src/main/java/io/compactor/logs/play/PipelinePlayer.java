package io.compactor.logs.play;

import io.compactor.client.OwnedSessions;
import io.compactor.concurrent.Futures;
import io.compactor.logs.LogException;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.records.Refusal;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Plays one recording through a running service as an agent would: append, get the context, go on. One thread. */
public final class PipelinePlayer {
    private static final Duration EVENT_TIMEOUT = Duration.ofMinutes(2);
    private static final Duration UNAVAILABLE_PAUSE = Duration.ofMillis(100);
    private static final int CHECKPOINT_PAGE = 100;
    private static final String SUMMARIZER_FAILED = "summarizer_failed";

    private final Supplier<Sessions> sessions;
    private final String sessionId;
    private final Pace pace;
    private final List<Long> sizes = new ArrayList<>();
    private final List<String> errors = new ArrayList<>();
    private long limit;
    private int overLimit;
    private int compactions;
    private Duration waited = Duration.ZERO;

    /**
     * How an agent treats summaries that are on their way.
     *
     * @param settles whether it waits for them after each event, and not only at the end
     * @param patience the longest of those waits
     */
    public record Pace(boolean settles, Duration patience) {}

    /** {@code sessions} throws once the service has failed. {@code limit} is that of the default policy. */
    public PipelinePlayer(Supplier<Sessions> sessions, String sessionId, long limit, Pace pace) {
        this.sessions = sessions;
        this.sessionId = sessionId;
        this.limit = limit;
        this.pace = pace;
    }

    /** Calls {@code progress} after each event. A failure ends the play, and is among the trace's errors. */
    public Trace play(String name, Recording recording, Runnable progress) {
        try {
            for (Step step : recording.steps()) {
                play(step);
                progress.run();
            }
            settle();
            countCompactions();
            read(SessionQuery.state())
                    .flatMap(PipelinePlayer::summarizerFailure)
                    .ifPresent(errors::add);
        } catch (LogException e) {
            errors.add(e.getMessage());
        }
        return new Trace(
                name,
                recording.itemCount(),
                recording.tokens(),
                List.copyOf(sizes),
                limit,
                overLimit,
                compactions,
                waited,
                errors.stream().map(error -> name + ": " + error).toList());
    }

    private void play(Step step) {
        if (step.is("delete")) {
            countCompactions();
        }
        byte[] event = step.eventFor(limit);
        long start = System.nanoTime();
        try {
            patiently(() -> client().submit(sessionId, event, EVENT_TIMEOUT));
        } catch (Refusal refusal) {
            throw new LogException(step.line(), "the event is refused: " + refusal.reason());
        }
        if (pace.settles()) {
            settle();
        }
        Optional<Context> context = read(SessionQuery.context(null));
        waited = waited.plusNanos(System.nanoTime() - start);
        context.ifPresent(found -> observe(step, found));
    }

    private void observe(Step step, Context context) {
        sizes.add(context.tokens());
        limit = context.limit();
        if (!Fit.holds(context) && overLimit++ == 0) {
            errors.add("line " + step.line() + ": " + Fit.complaint(context));
        }
    }

    /** A summarizer that fails is retried for ever, so its first failure ends the wait. */
    private void settle() {
        if (!patiently(() -> sessions.get().await(sessionId, this::isSettledOrFailing, pace.patience()))) {
            throw new LogException("no summary came within " + pace.patience().toSeconds() + " seconds");
        }
    }

    private boolean isSettledOrFailing(SessionReader reader) {
        return reader.settled(sessionId)
                || reader.state(sessionId)
                        .flatMap(PipelinePlayer::summarizerFailure)
                        .isPresent();
    }

    private static Optional<String> summarizerFailure(Context context) {
        return Optional.ofNullable(context.problem())
                .filter(problem -> problem.code().equals(SUMMARIZER_FAILED))
                .map(problem -> "the summarizer failed: " + problem.message());
    }

    private void countCompactions() {
        Compactions counter = new Compactions();
        long generation = 0;
        for (boolean more = true; more; ) {

            Page<Context.Checkpoint> page = read(SessionQuery.checkpoints(generation, CHECKPOINT_PAGE, false))
                    .orElse(new Page<>(List.of(), false));
            for (Context.Checkpoint checkpoint : page.data()) {
                counter.add(checkpoint);
                generation = checkpoint.generation();
            }
            more = page.hasMore();
        }
        compactions += counter.count();
    }

    private SessionClient client() {
        return new OwnedSessions(sessions.get(), null);
    }

    private <T> Optional<T> read(SessionQuery<T> query) {
        return patiently(() -> client().read(sessionId, query));
    }

    /** Asks again while the session's partition is moving; nothing was sent then. */
    private static <T> T patiently(Supplier<CompletableFuture<T>> call) {
        try {
            return Futures.join(
                    Futures.retrying(call, Sessions.Unavailable.class::isInstance, UNAVAILABLE_PAUSE, EVENT_TIMEOUT));
        } catch (Sessions.Unavailable | SessionClient.OutcomeUnknown e) {
            throw new LogException("the pipeline did not answer within " + EVENT_TIMEOUT.toSeconds() + " seconds");
        }
    }
}
