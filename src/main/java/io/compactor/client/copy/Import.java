package io.compactor.client.copy;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.concurrent.Futures;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.session.Receipt;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.Sessions;
import io.compactor.session.copy.ImportPart;
import io.compactor.session.copy.Line;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.convert.Dropped;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Makes one new session from lines, wherever it will live. It holds a page of lines at a time, and no thread while it
 * waits. Its future fails as those of {@link SessionClient} do; only {@code OutcomeUnknown} may leave a session behind.
 */
@Internal
public final class Import {
    private static final Duration PART_WAIT = Duration.ofSeconds(20);
    private static final Duration PAUSE = Duration.ofMillis(250);

    private final Means means;
    private final String to;
    private final @Nullable String eventId;
    private final Source source;
    private final Parts parts;
    private Line.@Nullable Measure measure;
    private boolean duplicate;

    /**
     * What an import works with.
     *
     * @param patience how long one step is tried again, as while a partition moves
     * @param vetPolicy gives the policy to send for a line's, or throws
     */
    public record Means(
            SessionClient sessions,
            Limits limits,
            Executor threads,
            Duration patience,
            UnaryOperator<JsonNode> vetPolicy) {
        /** Every step of a copy is safe to repeat. */
        public <T> CompletableFuture<T> patiently(Supplier<CompletableFuture<T>> step) {
            return Futures.retrying(step, Import::passes, PAUSE, patience);
        }
    }

    /** Where the lines come from. */
    public interface Source {
        /** Tells this request from another with the same event id. */
        String requestHash();

        /** Hands over some more lines, and completes with whether any follow. */
        CompletableFuture<Boolean> next(Consumer<Line> lines);

        /** Asked after the last line. */
        default List<Dropped> dropped() {
            return List.of();
        }
    }

    private Import(Means means, String to, @Nullable String eventId, Source source) {
        this.means = means;
        this.to = to;
        this.eventId = eventId;
        this.source = source;
        this.parts = new Parts(means.limits(), eventId);
    }

    /** Completes with the answer of {@code fork-answer.schema.json}. */
    public static CompletableFuture<ObjectNode> run(Means means, String to, @Nullable String eventId, Source source) {
        Import running = new Import(means, to, eventId, source);
        return running.session()
                .thenComposeAsync(
                        existing -> existing.isPresent()
                                ? completedFuture(running.answer(existing.get(), true))
                                : running.copy(),
                        means.threads());
    }

    private CompletableFuture<Optional<ObjectNode>> session() {
        return means.patiently(() -> means.sessions().read(to, SessionQuery.session()));
    }

    private CompletableFuture<ObjectNode> copy() {
        return Futures.repeat(this::copyPage, means.threads())
                .thenCompose(done -> session().handle((made, failure) -> {
                    if (failure != null || made.isEmpty()) {
                        throw new SessionClient.OutcomeUnknown("the session was made, but could not be read");
                    }
                    return made.get();
                }))
                .thenApply(made -> answer(made, duplicate));
    }

    private CompletableFuture<Boolean> copyPage() {
        return source.next(this::add).thenCompose(more -> {
            if (!more) {
                parts.finish(
                        new ImportPart.Last(source.requestHash(), new RawJson(Json.bytes(source.dropped())), measure));
            }
            return Futures.repeat(this::sendPart, means.threads()).thenApply(sent -> more && !duplicate);
        });
    }

    private void add(Line line) {
        measure = line.measure() == null ? measure : line.measure();
        parts.add(line, line.policy() == null ? null : means.vetPolicy().apply(line.policy()));
    }

    private CompletableFuture<Boolean> sendPart() {
        Parts.Part part = duplicate ? null : parts.take();
        return part == null
                ? completedFuture(false)
                : Futures.repeat(() -> submit(part), means.threads()).thenApply(done -> true);
    }

    /** Completes with whether the part needs another command. */
    private CompletableFuture<Boolean> submit(Parts.Part part) {
        return means.patiently(() -> means.sessions().submit(to, part.event(), PART_WAIT))
                .exceptionallyCompose(
                        failure -> CompletableFuture.failedFuture(explained(Futures.causeOf(failure), part)))
                .thenApply(receipt -> {
                    duplicate = receipt.outcome() == Receipt.Outcome.DUPLICATE;
                    return receipt.version() <= part.number();
                });
    }

    /** Only the last part can make the session show, and an earlier try of it may still do so. */
    private static Throwable explained(Throwable failure, Parts.Part part) {
        if (!passes(failure)) {
            return failure;
        }
        return part.last()
                ? new SessionClient.OutcomeUnknown("the session was sent, but has not been seen made")
                : new Sessions.Unavailable("the copy broke off, and made no session: " + failure.getMessage());
    }

    private static boolean passes(Throwable failure) {
        return failure instanceof Sessions.Unavailable || failure instanceof SessionClient.OutcomeUnknown;
    }

    private ObjectNode answer(ObjectNode session, boolean existed) {
        JsonNode origin = session.path("origin");
        if (existed
                && (eventId == null || !eventId.equals(origin.path("event_id").textValue()))) {
            throw new Refusal(Refusal.Code.SESSION_EXISTS, "the session " + Refusal.quoted(to) + " exists");
        }
        if (existed && !source.requestHash().equals(origin.path("request_hash").textValue())) {
            throw new Refusal(
                    Refusal.Code.EVENT_ID_CONFLICT,
                    "this `event_id` made " + Refusal.quoted(to) + " from something else");
        }
        ObjectNode answer = Json.object().put("event_id", eventId).put("duplicate", existed);
        answer.set("dropped", origin.has("dropped") ? origin.get("dropped") : Json.array());
        return answer.setAll(session.<ObjectNode>without("origin"));
    }
}
