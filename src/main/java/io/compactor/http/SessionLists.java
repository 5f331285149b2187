package io.compactor.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.client.ClusterSessions;
import io.compactor.http.server.Admission;
import io.compactor.http.server.Reply;
import io.compactor.session.Caller;
import io.compactor.session.Sessions;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Tells a caller which sessions and tenants it reaches. */
record SessionLists(Sessions sessions, Admission admission, MeterRegistry registry, Executor threads) {
    private static final int LONGEST_ID = 256;

    /** {@code caller.schema.json} describes the fields. */
    record Reach(String prefix, String scope, List<String> tenants) {}

    CompletableFuture<Reply> list(ApiCall call) {
        String prefix = prefixOf(call);
        String after = call.query()
                .text("after", 0, LONGEST_ID)
                .filter(id -> !id.isEmpty())
                .orElse(null);
        int limit = call.query().limit(100);
        var statuses = call.query().statuses();
        if (call.forwarded()) {
            ClusterSessions.ListPart part = call.sessions().ownPart(prefix, after, limit, statuses);
            part.data().forEach(this::addFacts);
            return completedFuture(Reply.ok(part));
        }
        return admission
                .untilStop(call.sessions().rows(prefix, after, limit, statuses))
                .thenApplyAsync(
                        page -> {
                            page.data().forEach(this::addFacts);
                            return Reply.ok(page);
                        },
                        threads);
    }

    /** Each instance adds them to the rows of its own sessions. */
    private void addFacts(JsonNode row) {
        String id = row.path("session_id").asText();
        if (!row.has("account") && sessions.ownerOf(id).isEmpty()) {
            sessions.read(id, state -> state.facts(id)).ifPresent(((ObjectNode) row)::setAll);
        }
    }

    /** The tenants are those that the metrics keep accounts for, so that both add up the same sessions. */
    Reply reach(Caller caller) {
        List<String> tenants = registry.find("compactor.account.cost").meters().stream()
                .map(meter -> meter.getId().getTag("tenant"))
                .filter(tenant -> tenant != null && !tenant.isEmpty() && caller.owns(tenant))
                .distinct()
                .sorted()
                .toList();
        return Reply.ok(new Reach(caller.prefix(), caller.mayWrite() ? "write" : "read", tenants));
    }

    /** The narrower of the prefix that is asked for and the caller's own. */
    private static String prefixOf(ApiCall call) {
        String asked = call.query().text("prefix", 0, LONGEST_ID).orElse("");
        if (call.caller().owns(asked)) {
            return asked;
        }
        if (call.caller().prefix().startsWith(asked)) {
            return call.caller().prefix();
        }
        throw SessionApi.notOwned(call.caller());
    }
}
