package io.compactor.logs.play;

import io.compactor.Internal;
import io.compactor.client.OwnedSessions;
import io.compactor.concurrent.Futures;
import io.compactor.logs.LogException;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Context;
import io.compactor.records.Durations;
import io.compactor.records.Failure;
import io.compactor.records.Refusal;
import io.compactor.session.MemorySessions;
import io.compactor.session.Output;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionSettings;
import io.compactor.summary.Summarizer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Plays one session in memory, and waits for each summary before the next event. Its clock is the log's, so the same
 * log and the same summaries give the same bytes. One thread.
 */
public final class LocalPlayer {
    private static final int MOST_TRIES = 3;
    /** Each overflow shrinks the span, which may take a few steps. */
    private static final int MOST_OVERFLOWS = 8;

    private static final long LONGEST_OWN_WAIT_MILLIS = 2_000;
    private static final long LONGEST_ASKED_WAIT_MILLIS = 60_000;

    private final String sessionId;
    private final MemorySessions memory;
    private final SessionClient client;
    private final Summarizer summarizer;
    private long limit;
    private long now;
    /** When the pause after the last event would start a compaction. */
    private long idleAt = Long.MAX_VALUE;

    private boolean acceptsDigests;

    public LocalPlayer(String sessionId, SessionSettings settings, Summarizer summarizer) {
        this.sessionId = sessionId;
        this.memory = new MemorySessions(settings, () -> now);
        this.client = new OwnedSessions(memory, null);
        this.summarizer = summarizer;
        this.limit = settings.defaults().limit();
    }

    /** Goes on, as the service does, when a digest stands in for a model's unusable answers. */
    @Internal
    public LocalPlayer acceptingDigests() {
        acceptsDigests = true;
        return this;
    }

    /** The final context, unless the log ends by deleting its session. Throws {@link LogException}. */
    public static Optional<Context> play(Recording recording, SessionSettings settings, Summarizer summarizer) {
        LocalPlayer player = new LocalPlayer(recording.sessionId(), settings, summarizer);
        recording.steps().forEach(step -> player.submit(step, step.eventFor(player.limit)));
        return player.context();
    }

    /** Applies a step's event, and the summaries that it calls for. Throws {@link LogException}. */
    public void submit(Step step, byte[] event) {
        if (idleAt <= step.timeMillis()) {
            now = Math.max(now, idleAt);
            memory.tick();
            settle(step);
        }
        now = Math.max(now, step.timeMillis());
        try {
            Futures.join(client.submit(sessionId, event, Duration.ZERO));
        } catch (Refusal refusal) {
            throw new LogException(step.line(), "the event is refused: " + refusal.reason());
        }
        // A request that `max_calls_per_hour` held back goes out when the log's clock reaches it.
        if (memory.nextDue(sessionId).orElse(Long.MAX_VALUE) <= now) {
            memory.tick();
        }
        settle(step);
        Optional<Context> state = state();
        limit = state.map(Context::limit).orElse(limit);
        idleAt = state.flatMap(context -> Durations.parse(
                        context.policy().path("compact_when_idle").asText("")))
                .map(pause -> now + pause.toMillis())
                .orElse(Long.MAX_VALUE);
    }

    @Internal
    public <T> Optional<T> read(SessionQuery<T> query) {
        return Futures.join(client.read(sessionId, query));
    }

    public Optional<Context> context() {
        return read(SessionQuery.context(null));
    }

    private Optional<Context> state() {
        return read(SessionQuery.state());
    }

    private void settle(Step step) {
        int failures = 0;
        int overflows = 0;
        Optional<CompactionRequest> next = memory.takeRequest(sessionId);
        while (next.isPresent()) {
            CompactionRequest request = next.get();
            CompactionResult result = summarizer.summarize(request).join();
            List<Output> outputs = memory.answer(sessionId, result);
            next = memory.takeRequest(sessionId);
            if (outputs.contains(new Output.Judged(Output.Verdict.APPLIED))
                    || (acceptsDigests && outputs.contains(new Output.Judged(Output.Verdict.GAVE_UP)))
                    || narrowsDown(result, outputs, next.isPresent())) {
                failures = 0;
                overflows = 0;
                continue;
            }
            Failure failure = Objects.requireNonNullElseGet(result.failure(), this::unusableAnswer);
            if (failure.type() == Failure.Type.OVERFLOW) {
                overflows++;
            } else {
                failures++;
            }
            if (isFinal(failure) || failures == MOST_TRIES || overflows == MOST_OVERFLOWS) {
                throw new LogException(
                        step.line(),
                        "the summarizer %s failed (%s): %s"
                                .formatted(
                                        Refusal.quoted(request.summarizer()),
                                        failure.type().wireName(),
                                        Objects.requireNonNullElse(failure.message(), "it gave no reason")));
            }
            if (next.isEmpty()) {
                retry(failure);
                next = memory.takeRequest(sessionId);
            }
        }
    }

    /** Whether the session is looking for what the provider refuses. It waits instead if a setting is wrong. */
    private static boolean narrowsDown(CompactionResult result, List<Output> outputs, boolean asksAtOnce) {
        Failure failure = result.failure() != null ? result.failure() : result.fallbackFor();
        if (failure != null && Boolean.TRUE.equals(failure.mayBeInput())) {
            return asksAtOnce || outputs.contains(new Output.Judged(Output.Verdict.GAVE_UP));
        }
        return outputs.contains(new Output.Judged(Output.Verdict.STALE));
    }

    private Failure unusableAnswer() {
        Context.Problem problem = state().map(Context::problem).orElse(null);
        return Failure.of(Failure.Type.TOO_LONG, problem == null ? "its summary is unusable" : problem.message());
    }

    /** The service tries for ever, but here somebody is waiting at a terminal. */
    private static boolean isFinal(Failure failure) {
        return failure.type().remedy() == Failure.Remedy.WAIT_LONGEST || failure.type() == Failure.Type.TIMEOUT;
    }

    private void retry(Failure failure) {
        OptionalLong due = memory.nextDue(sessionId);
        if (due.isEmpty()) {
            return;
        }
        if (failure.type().remedy() == Failure.Remedy.BACK_OFF) {
            Long asked = failure.retryAfterMs();
            pause(
                    asked != null
                            ? Math.min(asked, LONGEST_ASKED_WAIT_MILLIS)
                            : Math.min(due.getAsLong() - now, LONGEST_OWN_WAIT_MILLIS));
        }
        now = Math.max(now, due.getAsLong());
        memory.tick();
    }

    private static void pause(long millis) {
        try {
            Thread.sleep(Math.max(0, millis));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LogException("the play was interrupted");
        }
    }
}
