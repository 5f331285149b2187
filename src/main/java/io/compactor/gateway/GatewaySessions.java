package io.compactor.gateway;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.client.HttpSessions;
import io.compactor.concurrent.Futures;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.records.Context;
import io.compactor.records.Durations;
import io.compactor.records.Event;
import io.compactor.records.Limits;
import io.compactor.records.Page;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionReader;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * The sessions that the gateway keeps for one caller, under a reserved prefix inside its tenant. Every method blocks,
 * and throws {@link OpenAiError}.
 */
record GatewaySessions(SessionClient client, String tenant, Limits limits) {

    /** The room that an event needs beside its items. */
    static final int EVENT_FRAME_BYTES = 2_048;

    private static final Duration ONE_TRY = Duration.ofSeconds(15);
    private static final Duration SHORT_TRY = Duration.ofSeconds(2);
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Duration PAUSE = Duration.ofMillis(200);
    private static final int PAGE = 100;

    /** The policy of a session that compacts only when told to, and expires. */
    static ObjectNode passivePolicy(Duration lifetime) {
        return Json.object()
                .put("context_window", 100_000_000)
                .putNull("compact_threshold")
                .put("auto_compact", false)
                .putNull("publish_when_idle")
                .put("expire_when_idle", Durations.format(lifetime));
    }

    String idOf(String name) {
        return tenant + SessionIds.RESERVED + name;
    }

    /** Appends items in as many events as it takes. Each event's id is {@code idPrefix} and the index of its first item. */
    void append(String name, String idPrefix, Event.Builder event, List<RawJson> items) {
        for (int from = 0, to; from < items.size(); from = to) {
            to = endOfEvent(items, from);
            submit(
                    name,
                    event.eventId(idPrefix + from).format(Format.responses()).items(items.subList(from, to)));
        }
    }

    /** Returns once the event is durable. It must have an {@code event_id}, since it may be sent again. */
    void submit(String name, Event.Builder event) {
        patiently(PATIENCE, () -> client.submit(idOf(name), event.build(), ONE_TRY));
    }

    /** All of a session's items, or none if it does not exist. */
    List<SessionReader.Original> items(String name) {
        List<SessionReader.Original> items = new ArrayList<>();
        for (boolean more = true; more; ) {
            Long after = items.isEmpty() ? null : items.get(items.size() - 1).seq();
            var page =
                    patiently(PATIENCE, () -> client.read(idOf(name), SessionQuery.items(after, PAGE, false, false)));
            page.ifPresent(found -> items.addAll(found.data()));
            more = page.filter(Page::hasMore).isPresent();
        }
        return items;
    }

    /** The first page of the checkpoints, with one short try. */
    List<Context.Checkpoint> checkpoints(String name) {
        return patiently(
                        Duration.ZERO,
                        () -> client.read(idOf(name), SessionQuery.checkpoints(null, PAGE, false))
                                .orTimeout(SHORT_TRY.toMillis(), TimeUnit.MILLISECONDS))
                .map(Page::data)
                .orElse(List.of());
    }

    private int endOfEvent(List<RawJson> items, int from) {
        long bytes = (long) EVENT_FRAME_BYTES + items.get(from).length();
        int to = from + 1;
        while (to < items.size() && to - from < limits.maxEventItems()) {
            bytes += items.get(to).length() + 1;
            if (bytes > limits.maxEventBytes()) {
                break;
            }
            to++;
        }
        return to;
    }

    private static <T> T patiently(Duration patience, Supplier<CompletableFuture<T>> attempt) {
        CompletableFuture<T> outcome = Futures.retrying(attempt, failure -> !isLasting(failure), PAUSE, patience);
        try {
            return outcome.get();
        } catch (ExecutionException e) {
            if (e.getCause() != null && isLasting(e.getCause())) {
                throw new OpenAiError(
                        500,
                        "internal_error",
                        null,
                        "The session store refused: " + e.getCause().getMessage(),
                        true);
            }
        } catch (InterruptedException stopping) {
            outcome.cancel(false);
            Thread.currentThread().interrupt();
        }
        throw new OpenAiError(503, "unavailable", null, "The session store cannot be reached just now.", false);
    }

    private static boolean isLasting(Throwable failure) {
        return failure instanceof Refusal || failure instanceof HttpSessions.Failed;
    }
}
