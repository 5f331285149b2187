package io.compactor.cli.run;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.compactor.cli.Service;
import io.compactor.client.OwnedSessions;
import io.compactor.http.mcp.McpRequest;
import io.compactor.http.mcp.Recall;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Extension;
import io.compactor.http.server.RequestBody;
import io.compactor.records.cost.Account;
import io.compactor.session.SessionClient;
import io.compactor.session.Sessions;
import io.javalin.http.HandlerType;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Gives each run an MCP endpoint. An agent connects before its conversation has an id, and its sub-agents share the
 * connection, so the endpoint reads the run's conversation whose model last named a recall tool.
 */
final class RunRecall implements Service.Observer {
    private static final String PATH = "/runs/{run}/mcp";
    private static final int MOST_RUNS = 10_000;

    private final Service.Observer ledger;
    private final Cache<String, String> recalling =
            Caffeine.newBuilder().maximumSize(MOST_RUNS).build();
    /** Serves a run whose answers have named no tool in one piece. */
    private final Cache<String, String> latest =
            Caffeine.newBuilder().maximumSize(MOST_RUNS).build();

    RunRecall(Service.Observer ledger) {
        this.ledger = ledger;
    }

    static String url(URI service, String run) {
        return service + PATH.replace("{run}", run);
    }

    @Override
    public void forwarded(String run, @Nullable String sessionId, long held, long planned) {
        if (sessionId != null) {
            latest.put(run, sessionId);
        }
        ledger.forwarded(run, sessionId, held, planned);
    }

    @Override
    public void recalls(String run, String sessionId) {
        recalling.put(run, sessionId);
    }

    @Override
    public void accounted(String sessionId, Account added) {
        ledger.accounted(sessionId, added);
    }

    @Override
    public List<Extension> extensions(Sessions own) {
        SessionClient sessions = new OwnedSessions(own, null);
        return List.of((server, gate, admission, threads) -> server.routes.post(
                PATH,
                gate.guard(
                        HandlerType.POST,
                        PATH,
                        ApiError::reply,
                        (http, caller, ticket) -> RequestBody.of(http)
                                .read(McpRequest.MOST_BYTES, "the limit of this route", ticket)
                                .thenComposeAsync(
                                        body -> McpRequest.answer(
                                                body, http::header, of(http.pathParam("run"), sessions)),
                                        threads)
                                .thenApply(Optional::of))));
    }

    Recall of(String run, SessionClient sessions) {
        String id = Optional.ofNullable(recalling.getIfPresent(run)).orElse(latest.getIfPresent(run));
        return query -> id == null ? CompletableFuture.completedFuture(Optional.empty()) : sessions.read(id, query);
    }
}
