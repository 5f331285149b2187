package io.compactor.client;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.concurrent.Futures;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.session.Receipt;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import io.compactor.topology.Traceparent;
import io.compactor.transcript.Json;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Every session of a cluster, for one caller. Another instance is asked under the caller's own token, so that it checks
 * the token afresh. This instance's sessions are not checked against the caller's tenant here.
 */
@Internal
public final class ClusterSessions implements SessionClient {
    /** Marks a request that another instance has passed on. It stops a second hop, and holds {@link Peers#pass}. */
    public static final String FORWARDED = "Compactor-Forwarded";

    /** How long an instance may take over a read that waits for nothing. */
    public static final Duration READ_WAIT = Duration.ofSeconds(5);

    private final OwnedSessions here;
    private final MeterRegistry registry;
    private final Peers peers;
    private final Map<String, String> headers = new HashMap<>();

    /** One instance's page of a list. The rows are trees, so that they keep the fields of a newer release. */
    public record ListPart(List<JsonNode> data, boolean hasMore, Set<Integer> partitions) {}

    /** Takes the values of the caller's {@code Authorization} and {@code traceparent} headers. */
    public ClusterSessions(
            Sessions own, MeterRegistry registry, @Nullable String authorization, @Nullable String traceparent) {
        this.here = new OwnedSessions(own, Traceparent.validated(traceparent));
        this.registry = registry;
        this.peers = Peers.of(own);
        headers.put(FORWARDED, peers.pass());
        if (authorization != null) {
            headers.put("Authorization", authorization);
        }
        if (here.traceparent() != null) {
            headers.put("traceparent", here.traceparent());
        }
    }

    public OwnedSessions here() {
        return here;
    }

    /** The instance that owns a session, or empty if this one does. Throws {@link Sessions.Unavailable}. */
    public Optional<HttpSessions> ownerOf(String id) {
        return here.port().ownerOf(id).map(peer -> at(peer).givingUpWhen(() -> hasLeft(peer)));
    }

    /** An instance that is stopping no longer knows its peers, and lets its requests finish. */
    private boolean hasLeft(URI peer) {
        try {
            return !here.port().peers().contains(peer);
        } catch (Sessions.Unavailable unknown) {
            return false;
        }
    }

    @Override
    public CompletableFuture<Receipt> submit(String id, byte[] event, Duration timeout) {
        return atOwner(id, owner -> owner.submit(id, event, timeout));
    }

    @Override
    public <T> CompletableFuture<Optional<T>> read(String id, SessionQuery<T> query) {
        return atOwner(id, owner -> owner.read(id, query));
    }

    @Override
    public CompletableFuture<Boolean> settled(String id, Duration timeout) {
        return atOwner(id, owner -> owner.settled(id, timeout));
    }

    @Override
    public CompletableFuture<Page<Context>> list(String prefix, @Nullable String after, int limit) {
        return rows(prefix, after, limit, Set.of())
                .thenApply(page -> Json.MAPPER.convertValue(page, new TypeReference<Page<Context>>() {}));
    }

    /**
     * The list as JSON. Each instance says which partitions it read, and the list is given only if they add up, so a
     * partition that moves between two reads causes a failure and never a gap.
     */
    public CompletableFuture<Page<JsonNode>> rows(
            String prefix, @Nullable String after, int limit, Set<Context.Status> statuses) {
        String target = HttpSessions.listTarget(prefix, after, limit, statuses);
        return Futures.start(() -> {
            int partitions = here.port().share().total();
            List<CompletableFuture<ListPart>> parts = new ArrayList<>();
            parts.add(CompletableFuture.completedFuture(ownPart(prefix, after, limit, statuses)));
            here.port().peers().forEach(peer -> parts.add(partOf(peer, target)));
            return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                    .thenApply(all ->
                            merge(parts.stream().map(CompletableFuture::join).toList(), partitions, limit));
        });
    }

    /** Throws {@link Sessions.Unavailable}. */
    public ListPart ownPart(String prefix, @Nullable String after, int limit, Set<Context.Status> statuses) {
        Sessions.Share share = here.port().share();
        Page<Context> page = here.port().list(prefix, after, limit, statuses);
        if (!share.equals(here.port().share())) {
            throw moving();
        }
        return new ListPart(
                page.data().stream().<JsonNode>map(Context::asRow).toList(), page.hasMore(), share.partitions());
    }

    /** The caller's token and query were good here, so whatever another instance objects to is a passing fault. */
    private CompletableFuture<ListPart> partOf(URI peer, String target) {
        return at(peer).get(target, READ_WAIT, new TypeReference<ListPart>() {}).exceptionally(failure -> {
            throw new Sessions.Unavailable("another instance gave no part of the list: "
                    + Futures.causeOf(failure).getMessage());
        });
    }

    private static Page<JsonNode> merge(List<ListPart> parts, int partitions, int limit) {
        Set<Integer> covered = new HashSet<>();
        NavigableMap<String, JsonNode> rows = new TreeMap<>(SessionReader.ID_ORDER);
        for (ListPart part : parts) {
            covered.addAll(part.partitions());
            part.data().forEach(row -> rows.put(idOf(row), row));
        }
        if (covered.size() != partitions) {
            throw moving();
        }
        boolean more = rows.size() > limit;
        for (ListPart part : parts) {
            if (part.hasMore() && !part.data().isEmpty()) {
                // Beyond its last row, this instance has sessions that it has not shown.
                rows.tailMap(idOf(part.data().get(part.data().size() - 1)), false)
                        .clear();
                more = true;
            }
        }
        return new Page<>(rows.values().stream().limit(limit).toList(), more);
    }

    private static String idOf(JsonNode row) {
        return row.path("session_id").asText();
    }

    private static Sessions.Unavailable moving() {
        return new Sessions.Unavailable("a partition is moving, so the list would be incomplete");
    }

    private <T> CompletableFuture<T> atOwner(String id, Function<SessionClient, CompletableFuture<T>> call) {
        return Futures.start(() -> ownerOf(id).map(call).orElseGet(() -> call.apply(here)));
    }

    private HttpSessions at(URI peer) {
        return new HttpSessions(
                peers.client(),
                peer,
                headers,
                READ_WAIT,
                outcome -> Counter.builder("compactor.http.forwards")
                        .description("Requests passed on to another instance")
                        .tag("outcome", outcome)
                        .register(registry)
                        .increment());
    }
}
