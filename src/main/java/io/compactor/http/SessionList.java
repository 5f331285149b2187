package io.compactor.http;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import io.compactor.transcript.Json;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Lists the sessions of all instances. Each says which partitions it read, and the list is given only if they add up,
 * so a partition that moves between two reads causes a 503 and never a gap.
 */
final class SessionList {
    private static final int LONGEST_ID = 256;
    private static final Duration PEER_WAIT = Duration.ofSeconds(5);

    /** One instance's page: what it answers to a forwarded call. */
    record Part(List<JsonNode> data, boolean hasMore, Set<Integer> partitions) {}

    private final Sessions sessions;
    private final Peers peers;
    private final Executor threads;

    SessionList(Sessions sessions, Peers peers, Executor threads) {
        this.sessions = sessions;
        this.peers = peers;
        this.threads = threads;
    }

    CompletableFuture<Reply> list(Call call) {
        String prefix = prefixOf(call);
        String after = call.query().text("after", 0, LONGEST_ID).orElse("");
        int limit = call.query().limit(100);
        Sessions.Share share = sessions.share();
        Page<Context> page = sessions.list(prefix, after.isEmpty() ? null : after, limit);
        if (!share.equals(sessions.share())) {
            throw moving();
        }
        Part own = new Part(page.data().stream().map(ContextReplies::row).toList(), page.hasMore(), share.partitions());
        if (call.forwarded()) {
            return CompletableFuture.completedFuture(Reply.ok(own));
        }
        List<CompletableFuture<HttpResponse<byte[]>>> answers = sessions.peers().stream()
                .map(peer -> peers.ask(peer, call, new byte[0], PEER_WAIT))
                .toList();
        return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
                .thenApplyAsync(
                        all -> {
                            List<Part> parts = new ArrayList<>(List.of(own));
                            answers.forEach(answer -> parts.add(partIn(answer.join())));
                            return Reply.ok(merge(parts, share.total(), limit));
                        },
                        threads);
    }

    /** The narrower of the prefix that is asked for and the caller's own. */
    private static String prefixOf(Call call) {
        String asked = call.query().text("prefix", 0, LONGEST_ID).orElse("");
        if (call.caller().owns(asked)) {
            return asked;
        }
        if (call.caller().prefix().startsWith(asked)) {
            return call.caller().prefix();
        }
        throw SessionApi.notOwned(call.caller());
    }

    private static Part partIn(HttpResponse<byte[]> answer) {
        if (answer.statusCode() != 200) {
            throw new ApiError(
                    ApiError.Code.UNAVAILABLE,
                    "another instance answered " + answer.statusCode() + " for its part of the list");
        }
        return Json.MAPPER.convertValue(Json.tree(answer.body()), Part.class);
    }

    private static Page<JsonNode> merge(List<Part> parts, int partitions, int limit) {
        Set<Integer> covered = new HashSet<>();
        NavigableMap<String, JsonNode> rows = new TreeMap<>(SessionReader.ID_ORDER);
        for (Part part : parts) {
            covered.addAll(part.partitions());
            part.data().forEach(row -> rows.put(idOf(row), row));
        }
        if (covered.size() != partitions) {
            throw moving();
        }
        boolean more = rows.size() > limit;
        for (Part part : parts) {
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

    private static ApiError moving() {
        return new ApiError(ApiError.Code.UNAVAILABLE, "a partition is moving, so the list would be incomplete");
    }
}
