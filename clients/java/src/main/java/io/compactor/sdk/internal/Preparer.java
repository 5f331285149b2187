package io.compactor.sdk.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.sdk.CompactorException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gets the request to send from {@code /v1/prepare}, or makes do without the service. Thread-safe. */
public final class Preparer {
    private static final Duration REPORT_WAIT = Duration.ofSeconds(2);
    /** After a timeout, calls that can do without the service do not wait for it again so soon. */
    private static final Duration SHUNNED = Duration.ofSeconds(30);

    private final Service service;
    private final Turns turns;
    private final RefusedThinking refused = new RefusedThinking();
    private volatile long shunnedUntil = System.nanoTime();

    /** {@code usageEvent} is an object only if the provider's usage is wanted. */
    record Prepared(Body body, @Nullable String session, JsonNode usageEvent) {
        private Prepared without(RefusedThinking refused) {
            return new Prepared(refused.leftOutOf(body), session, usageEvent);
        }
    }

    public Preparer(Service service, long memoryBytes) {
        this.service = service;
        this.turns = new Turns(memoryBytes);
    }

    static boolean isOutage(CompactorException error) {
        int status = error.status().orElse(0);
        return error instanceof CompactorException.Unavailable || status < 300 || status >= 500;
    }

    /** Throws {@link CompactorException}. */
    Prepared prepare(Body body, Terms terms, @Nullable JsonNode overflow, BooleanSupplier cancelled) {
        return fitted(body, terms, overflow, cancelled).without(refused);
    }

    Prepared withoutThinking(Prepared sent) {
        refused.add(sent.body());
        return sent.without(refused);
    }

    private Prepared fitted(Body body, Terms terms, @Nullable JsonNode overflow, BooleanSupplier cancelled) {
        Turn.Scope scope = new Turn.Scope(terms.session(), body.format(), terms.policy());
        List<Turn> earlier = turns.of(scope);
        History history = new History(scope, body, earlier);
        Optional<Turn> base = history.base(earlier);
        if (overflow == null && System.nanoTime() - shunnedUntil < 0) {
            Optional<Prepared> alone = withoutService(history, base, terms);
            if (alone.isPresent()) {
                return alone.get();
            }
        }
        Service.Tries tries = service.tries(cancelled);
        Turn since = base.filter(turn -> turn.cursor() != null).orElse(null);
        while (true) {
            try {
                return read(tries.once("/v1/prepare", question(history, since, terms, overflow)), history, since);
            } catch (CompactorException error) {
                if (since != null && error.code().equals("unknown_cursor")) {
                    since = null;
                    continue;
                }
                if (!isOutage(error) || error.code().equals(Service.CANCELLED)) {
                    throw error;
                }
                if (error.code().equals("timeout")) {
                    shunnedUntil = System.nanoTime() + SHUNNED.toNanos();
                }
                Optional<Prepared> alone = overflow == null ? withoutService(history, base, terms) : Optional.empty();
                if (alone.isPresent()) {
                    Service.LOG.log(
                            Level.WARNING,
                            "Context Compactor: {0}. This call fits, and goes on without it",
                            error.getMessage());
                    return alone.get();
                }
                tries.pause(error);
            }
        }
    }

    /** Never fails: without the report, the session goes by its estimate. */
    void report(Prepared prepared, JsonNode usage) {
        if (prepared.usageEvent() instanceof ObjectNode event) {
            try {
                String target = Service.pathOf(event.path("session_id").asText()) + "/events";
                service.tries(() -> false)
                        .once(target, Json.bytes(event.deepCopy().set("usage", usage)), REPORT_WAIT);
            } catch (CompactorException error) {
                Service.LOG.log(Level.DEBUG, "Context Compactor: the usage was not reported", error);
            }
        }
    }

    private static byte[] question(History history, @Nullable Turn since, Terms terms, @Nullable JsonNode overflow) {
        Body body = history.body;
        ObjectNode question =
                Json.object().put("format", body.format().toString()).put("session_id", terms.session());
        question.set("policy", terms.policy());
        question.set("metadata", terms.metadata());
        question.set("overflow", overflow);
        if (since != null) {
            int from = history.repeats(since);
            List<String> same = history.sameAs(since);
            question.put("since", since.cursor()).put("items_from", from).set("same", Json.of(same));
            Map<String, Part> changed = new LinkedHashMap<>(body.fields());
            same.forEach(changed::remove);
            body = new Body(
                    body.format(),
                    changed,
                    body.items().subList(from, body.items().size()));
        }
        return Json.bytes(question.set("request", body.written()));
    }

    private Prepared read(JsonNode answer, History history, @Nullable Turn since) {
        Body prepared = Body.of(history.body.format(), answer.path("request"));
        if (!answer.path("request").path(Body.listName(prepared.format())).isArray()) {
            throw CompactorException.of(200, "unexpected_answer", "the answer of /v1/prepare holds no request");
        }
        shunnedUntil = System.nanoTime();
        if (answer.hasNonNull("reason")) {
            Service.LOG.log(
                    Level.WARNING,
                    "Context Compactor: this call is not compacted: {0}",
                    answer.get("reason").asText());
        }
        if (since != null) {
            Map<String, Part> fields = new LinkedHashMap<>(since.prepared().fields());
            fields.keySet()
                    .retainAll(Json.elements(answer.path("same"))
                            .map(JsonNode::asText)
                            .toList());
            fields.putAll(prepared.fields());
            Stream<Part> kept = since.prepared().items().stream()
                    .limit(answer.path("items_from").asInt());
            prepared = new Body(
                    prepared.format(),
                    fields,
                    Stream.concat(kept, prepared.items().stream()).toList());
        }
        String session = answer.path("session_id").textValue();
        turns.add(
                history,
                new Turn(
                        history.scope,
                        history.fields,
                        history.items,
                        history.meanings,
                        prepared,
                        answer.path("cursor").textValue(),
                        session,
                        answer.path("tokens").asLong(),
                        answer.path("limit").asLong()));
        return new Prepared(prepared, session, answer.path("usage_event"));
    }

    private Optional<Prepared> withoutService(History history, Optional<Turn> base, Terms terms) {
        JsonNode noEvent = MissingNode.getInstance();
        if (base.isPresent() && history.continues(base.get())) {
            return history.after(base.get())
                    .map(body -> new Prepared(body, base.get().session(), noEvent));
        }
        return turns.limitFor(history)
                .or(() -> Optional.ofNullable(terms.policy())
                        .map(policy -> policy.path("context_window").asLong()))
                .filter(history::isShort)
                .map(limit -> new Prepared(history.body, terms.session(), noEvent));
    }
}
