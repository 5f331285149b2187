package io.compactor.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.sdk.internal.Json;
import io.compactor.sdk.internal.Service;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One conversation in the service. Keep the object: it fetches only the items that it has not seen. Every call waits out
 * an outage, applies a write once, and throws {@link CompactorException}. Thread-safe.
 */
public final class Session {
    private static final Duration SETTLING = Duration.ofSeconds(30);

    private final Service service;
    private final String id;
    private final String path;
    /** The last context's cursor, items and seqs. It is replaced and never changed. */
    private volatile JsonNode known = Json.object();

    Session(Service service, String id) {
        this.service = service;
        this.id = id;
        this.path = Service.pathOf(id);
    }

    public String id() {
        return id;
    }

    /** Adds the provider's own messages, as trees, maps, or whatever else Jackson can write. */
    public Context append(List<?> items) {
        return append(items, new EventOptions());
    }

    public Context append(List<?> items, EventOptions options) {
        return apply(options.fields.deepCopy().put("type", "append").set("items", Json.of(items)));
    }

    public Context context() {
        return contextOf("/context", Json.object(), null, Duration.ZERO);
    }

    /** The context after a summary that is on its way, which gets up to 30 s to arrive. */
    public Context settledContext() {
        return contextOf("/context", Json.object().put("wait", "settled"), null, SETTLING);
    }

    /** Continues from the item with the seq {@code to}, or from nothing with 0. No item is erased. */
    public Context rewind(long to) {
        return apply(event("rewind").put("to", to));
    }

    /** Rewinds and adds these items, in one step. */
    public Context rewind(long to, List<?> items, EventOptions options) {
        return apply(
                options.fields.deepCopy().put("type", "rewind").put("to", to).set("items", Json.of(items)));
    }

    /** Keeps these items verbatim in every context. */
    public Context pin(long... seqs) {
        return apply(event("pin").set("seqs", Json.of(seqs)));
    }

    public Context unpin(long... seqs) {
        return apply(event("unpin").set("seqs", Json.of(seqs)));
    }

    /** Asks for a summary now, whatever the size. */
    public Context compact() {
        return apply(event("compact"));
    }

    /** Likewise, and tells the summarizer what to dwell on. */
    public Context compact(String instructions) {
        return apply(event("compact").put("instructions", instructions));
    }

    public void delete() {
        service.call(path + "/events", identified(event("delete")), Duration.ZERO);
    }

    /** Makes the independent session {@code to} from this one. */
    public Fork fork(String to) {
        return fork(to, new ForkOptions());
    }

    public Fork fork(String to, ForkOptions options) {
        return new Fork(service.call(
                path + "/fork", identified(options.fields.deepCopy().put("to", to)), Duration.ZERO));
    }

    /** Searches the originals, summarized ones too. */
    public Page<Page.Match> search(String words) {
        return page("/search", Json.object().put("q", words), Page.Match::new);
    }

    /** Likewise, among the items before the seq {@code before}, or among all for null. */
    public Page<Page.Match> search(String words, int limit, @Nullable Long before) {
        return page(
                "/search", Json.object().put("q", words).put("limit", limit).put("before", before), Page.Match::new);
    }

    /** Reads the originals that follow the seq {@code after}, which is 0 for the first. */
    public Page<Page.Original> items(long after, int limit) {
        return page("/items", Json.object().put("after", after).put("limit", limit), Page.Original::new);
    }

    /** The definitions of {@code search_history} and {@code read_history}, to add to a request's tools. */
    public List<JsonNode> recallTools(Format format) {
        return Json.elements(service.call("/v1/tools?format=" + format, null, Duration.ZERO)
                        .path("tools"))
                .toList();
    }

    /** Runs a model's call of a recall tool, with its arguments as JSON. For wrong ones, the result is the error. */
    public String recall(String tool, String arguments) {
        boolean searches = tool.equals("search_history");
        if (!searches && !tool.equals("read_history")) {
            throw CompactorException.of(400, "invalid_parameter", "'" + tool + "' is not a recall tool");
        }
        try {
            if (!(Json.parse((arguments.isEmpty() ? "{}" : arguments).getBytes(UTF_8)) instanceof ObjectNode given)) {
                throw CompactorException.of(400, "invalid_json", "the arguments must be a JSON object");
            }
            return (searches ? get("/search", given.retain("q")) : get("/items", given.retain("after", "limit")))
                    .toString();
        } catch (CompactorException.BadRequest error) {
            return Json.object()
                    .set("error", Json.object().put("code", error.code()).put("message", error.reason()))
                    .toString();
        }
    }

    private Context apply(ObjectNode event) {
        return contextOf("/events", Json.object().put("return", "context"), identified(event), Duration.ZERO);
    }

    private Context contextOf(String route, ObjectNode query, @Nullable JsonNode event, Duration extraWait) {
        // Calls may overlap, so each builds on what was known when it began.
        JsonNode earlier = known;
        ObjectNode answer = service.call(target(route, query.set("since", earlier.get("cursor"))), event, extraWait);
        if (answer.path("deleted").asBoolean()) {
            throw CompactorException.of(404, "session_not_found", "the session has been deleted");
        }
        if (!answer.hasNonNull("items")) {
            throw CompactorException.of(
                    200,
                    "too_large",
                    "the event is stored, but the context is too large to be sent; compact the session");
        }
        for (String name : List.of("items", "seqs")) {
            ArrayNode all = answer.arrayNode();
            Json.elements(earlier.path(name))
                    .limit(answer.path("items_from").asInt())
                    .forEach(all::add);
            answer.path(name).forEach(all::add);
            answer.set(name, all);
        }
        // Callers change the items that they get, as by marking them for a cache.
        Context context = new Context(answer.put("items_from", 0).deepCopy());
        known = answer.retain("cursor", "items", "seqs");
        return context;
    }

    private <T> Page<T> page(String route, ObjectNode query, Function<JsonNode, T> entry) {
        JsonNode page = get(route, query);
        return new Page<>(
                Json.elements(page.path("data")).map(entry).toList(),
                page.path("has_more").asBoolean());
    }

    private JsonNode get(String route, ObjectNode query) {
        return service.call(target(route, query), null, Duration.ZERO);
    }

    private String target(String route, ObjectNode query) {
        String pairs = query.properties().stream()
                .filter(pair -> !pair.getValue().isNull())
                .map(pair ->
                        pair.getKey() + "=" + Service.encoded(pair.getValue().asText()))
                .collect(Collectors.joining("&"));
        return path + route + (pairs.isEmpty() ? "" : "?" + pairs);
    }

    private static ObjectNode event(String type) {
        return Json.object().put("type", type);
    }

    private static ObjectNode identified(ObjectNode fields) {
        return fields.hasNonNull("event_id")
                ? fields
                : fields.put("event_id", UUID.randomUUID().toString());
    }
}
