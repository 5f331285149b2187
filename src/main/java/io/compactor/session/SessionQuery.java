package io.compactor.session;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.records.Urls;
import io.compactor.session.copy.ExportCursor;
import io.compactor.session.copy.Exporter;
import io.compactor.session.match.HistoryMatch;
import io.compactor.session.match.HistoryQuery;
import io.compactor.summary.Search;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A question about one session, in both of its forms: as a read of the store, and as a request to the HTTP API.
 *
 * @param target what follows the session's own path in the URL
 * @param body what is posted, for a question that is too long for a URL
 * @param type of the answer, for reading it from JSON
 */
@Internal
public record SessionQuery<T>(
        BiFunction<SessionReader, String, Optional<T>> reading,
        String target,
        @Nullable HistoryQuery body,
        TypeReference<T> type) {
    private SessionQuery(BiFunction<SessionReader, String, Optional<T>> reading, String target, TypeReference<T> type) {
        this(reading, target, null, type);
    }

    public static SessionQuery<HistoryMatch> match(HistoryQuery query) {
        return new SessionQuery<>((reader, id) -> reader.match(id, query), "/match", query, new TypeReference<>() {});
    }

    /** The whole context, for the session's own model or as {@code model} can read it. */
    public static SessionQuery<Context> context(@Nullable String model) {
        return new SessionQuery<>(
                (reader, id) -> reader.context(id, model),
                "/context" + Urls.query("model", model),
                new TypeReference<>() {});
    }

    /** The context without its items, and with an empty summary. */
    public static SessionQuery<Context> state() {
        return new SessionQuery<>(
                (reader, id) -> reader.overview(id).map(SessionReader.Overview::state), "", new TypeReference<>() {});
    }

    public static SessionQuery<ObjectNode> session() {
        return new SessionQuery<>(SessionReader::session, "", new TypeReference<>() {});
    }

    public static SessionQuery<Exporter.Page> export(ExportCursor from) {
        return new SessionQuery<>(
                (reader, id) -> reader.export(id, from),
                "/export" + Urls.query("page", from.encoded()),
                new TypeReference<>() {});
    }

    public static SessionQuery<Page<SessionReader.Original>> items(
            @Nullable Long after, int limit, boolean descending, boolean allBranches) {
        return new SessionQuery<>(
                (reader, id) -> reader.items(id, after, limit, descending, allBranches),
                "/items"
                        + Urls.query(
                                "after",
                                after,
                                "limit",
                                limit,
                                "order",
                                order(descending),
                                "branch",
                                branch(allBranches)),
                new TypeReference<>() {});
    }

    public static SessionQuery<Page<Search.Hit>> search(
            String words, int limit, @Nullable Long before, boolean allBranches) {
        return new SessionQuery<>(
                (reader, id) -> reader.search(id, words, limit, before, allBranches),
                "/search" + Urls.query("q", words, "limit", limit, "before", before, "branch", branch(allBranches)),
                new TypeReference<>() {});
    }

    public static SessionQuery<Page<Context.Checkpoint>> checkpoints(
            @Nullable Long after, int limit, boolean descending) {
        return new SessionQuery<>(
                (reader, id) -> reader.checkpoints(id, after, limit, descending),
                "/checkpoints" + Urls.query("after", after, "limit", limit, "order", order(descending)),
                new TypeReference<>() {});
    }

    // A default is left out, so that an instance of an earlier release, which may not know the parameter, answers too.
    private static @Nullable String branch(boolean all) {
        return all ? "all" : null;
    }

    private static @Nullable String order(boolean descending) {
        return descending ? "desc" : null;
    }
}
