package io.compactor.http;

import io.compactor.client.ClusterSessions;
import io.compactor.http.server.Admission;
import io.compactor.http.server.Reply;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.records.Urls;
import io.compactor.session.Caller;
import io.javalin.http.Context;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * One authenticated request, apart from its connection.
 *
 * @param sessionId empty on a route that has none
 * @param forwarded whether another instance passed it on; this grants nothing, and only stops a second hop
 */
record ApiCall(
        Endpoint endpoint,
        Caller caller,
        String sessionId,
        Query query,
        ClusterSessions sessions,
        boolean forwarded,
        Admission.Ticket ticket) {

    static ApiCall of(
            Endpoint endpoint, Caller caller, Context http, ClusterSessions sessions, Admission.Ticket ticket) {
        return new ApiCall(
                endpoint,
                caller,
                endpoint.concernsOneSession() ? sessionIdIn(http.path()) : "",
                Query.parse(http.queryString(), endpoint.parameters()),
                sessions,
                http.header(ClusterSessions.FORWARDED) != null,
                ticket);
    }

    /** Takes the path as it was sent, since an id may hold all that a server would tidy away. */
    private static String sessionIdIn(String path) {
        String segment = path.substring("/v1/sessions/".length()).split("/", 2)[0];
        return SessionIds.checked(PercentEncoding.decode(segment)
                .orElseThrow(() ->
                        new Refusal(Refusal.Code.INVALID_SESSION_ID, "the session id is not percent-encoded UTF-8")));
    }

    /** Builds an answer once there is room for the {@code bytes} that building it takes. */
    CompletableFuture<Reply> answer(long bytes, Supplier<Reply> build) {
        return ticket.awaitRoom(sessionId, bytes).thenApply(room -> build.get());
    }

    /** The path and the query, for asking another instance. */
    String target() {
        return endpoint.path().replace("{id}", Urls.encode(sessionId)) + query.encoded();
    }
}
