package io.compactor.client;

import io.compactor.Internal;
import io.compactor.provider.HttpClients;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.session.Receipt;
import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * An instance's sessions, together with how it calls the other instances. The topology knows only their addresses.
 *
 * @param tls the client to call them with, or null if they serve plain HTTP
 * @param pass shows them that an instance calls, so that a tenant's request is not counted twice
 */
@Internal
public record Peers(Sessions own, @Nullable HttpClient tls, String pass) implements Sessions {
    static Peers of(Sessions own) {
        return own instanceof Peers known ? known : new Peers(own, null, "1");
    }

    HttpClient client() {
        return tls != null ? tls : HttpClients.betweenInstances();
    }

    @Override
    public Optional<URI> ownerOf(String sessionId) {
        return own.ownerOf(sessionId).map(this::withScheme);
    }

    @Override
    public List<URI> peers() {
        return own.peers().stream().map(this::withScheme).toList();
    }

    private URI withScheme(URI peer) {
        return tls != null ? URI.create("https://" + peer.getRawAuthority()) : peer;
    }

    @Override
    public CompletableFuture<Receipt> submit(
            String sessionId, byte @Nullable [] event, @Nullable String traceparent, Duration timeout) {
        return own.submit(sessionId, event, traceparent, timeout);
    }

    @Override
    public <T> T read(String sessionId, Function<SessionReader, T> query) {
        return own.read(sessionId, query);
    }

    @Override
    public CompletableFuture<Boolean> await(String sessionId, Predicate<SessionReader> condition, Duration timeout) {
        return own.await(sessionId, condition, timeout);
    }

    @Override
    public Page<Context> list(String prefix, @Nullable String after, int limit) {
        return own.list(prefix, after, limit);
    }

    @Override
    public Page<Context> list(String prefix, @Nullable String after, int limit, Set<Context.Status> statuses) {
        return own.list(prefix, after, limit, statuses);
    }

    @Override
    public Share share() {
        return own.share();
    }

    @Override
    public String toString() {
        return "Peers[" + own + "]";
    }
}
