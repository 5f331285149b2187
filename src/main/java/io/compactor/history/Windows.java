package io.compactor.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.compactor.records.Durations;
import io.compactor.records.Event;
import io.compactor.records.SessionIds;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The context windows that refusals have shown, for each tenant, upstream and model. Each is a session of the service's
 * own that expires after a day, so that every instance learns of it. Thread-safe.
 */
final class Windows {
    private static final Duration REMEMBERED = Duration.ofDays(1);
    private static final Duration ASK_AGAIN_AFTER = Duration.ofSeconds(30);
    private static final String TOKENS = "context_window";

    private final Cache<String, Long> known = Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterWrite(REMEMBERED)
            .build();
    private final Cache<String, Boolean> asked = Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterWrite(ASK_AGAIN_AFTER)
            .build();

    /** 0 if none is known. It never fails. */
    CompletableFuture<Long> of(SessionClient sessions, Terms terms, @Nullable String model) {
        String id = idOf(terms, model);
        if (terms.upstream() == null || asked.asMap().putIfAbsent(id, true) != null) {
            return CompletableFuture.completedFuture(known.asMap().getOrDefault(id, 0L));
        }
        return sessions.read(id, SessionQuery.state()).handle((state, failure) -> {
            if (failure == null) {
                state.ifPresentOrElse(
                        found -> known.put(id, found.policy().path(TOKENS).asLong()), () -> known.invalidate(id));
            }
            return known.asMap().getOrDefault(id, 0L);
        });
    }

    /** It never fails: without the store, this instance still knows. */
    CompletableFuture<?> remember(SessionClient sessions, Terms terms, @Nullable String model, long window) {
        if (terms.upstream() == null) {
            return CompletableFuture.completedFuture(null);
        }
        String id = idOf(terms, model);
        known.put(id, window);
        asked.put(id, true);
        ObjectNode policy = Json.object()
                .put(TOKENS, window)
                .put("reserved_output_tokens", 0)
                .put("overhead_tokens", 0)
                .putNull("compact_threshold")
                .put("expire_when_idle", Durations.format(REMEMBERED));
        return sessions.submit(
                        id, Event.builder(Event.Type.APPEND).policy(policy).build(), Preparer.STORE_PATIENCE)
                .exceptionally(failure -> null);
    }

    private static String idOf(Terms terms, @Nullable String model) {
        return terms.tenant() + SessionIds.RESERVED + "windows/"
                + UUID.nameUUIDFromBytes((terms.upstream() + "\0" + model).getBytes(UTF_8));
    }
}
