package io.compactor.http.mcp;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.http.server.Reply;
import io.compactor.records.Refusal;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Answers one JSON-RPC message, of a revision that starts with {@code initialize} or of the one that has no handshake. */
@Internal
public final class McpRequest {
    /** Ample for a call of either tool, and for a client's account of itself. */
    public static final int MOST_BYTES = 64 * 1024;

    private static final String STATELESS = "2026-07-28";
    /** Newest first. */
    private static final List<String> WITH_HANDSHAKE = List.of("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");

    private static final String META = "io.modelcontextprotocol/";
    private static final int TOOLS_VALID_MILLIS = 3_600_000;
    private static final int PARSE_ERROR = -32700;
    private static final int INVALID_REQUEST = -32600;
    private static final int METHOD_NOT_FOUND = -32601;
    private static final int INVALID_PARAMS = -32602;
    private static final int HEADER_MISMATCH = -32020;
    private static final int UNSUPPORTED_VERSION = -32022;

    private final JsonNode id;
    private final String method;
    private final JsonNode params;
    private final Function<String, @Nullable String> headers;
    private final @Nullable String version;

    private McpRequest(JsonNode message, Function<String, @Nullable String> headers) {
        this.id = message.path("id");
        this.method = message.path("method").asText();
        this.params = message.path("params");
        this.headers = headers;
        this.version = method.equals("initialize") ? null : headers.apply("MCP-Protocol-Version");
    }

    public static CompletableFuture<Reply> answer(
            byte[] body, Function<String, @Nullable String> headers, Recall recall) {
        JsonNode message;
        try {
            message = Json.MAPPER
                    .reader(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readTree(body);
        } catch (IOException | NumberFormatException e) {
            return error(400, NullNode.instance, fault(PARSE_ERROR, "the body is not valid JSON"));
        }
        JsonNode id = message.path("id");
        if (!message.path("jsonrpc").asText().equals("2.0")
                || !message.path("method").isTextual()
                || !(id.isMissingNode() || id.isTextual() || id.isNumber())) {
            return error(
                    400,
                    NullNode.instance,
                    fault(INVALID_REQUEST, "the body must be one request or notification of JSON-RPC 2.0"));
        }
        return id.isMissingNode()
                ? completedFuture(new Reply(202, new byte[0]))
                : new McpRequest(message, headers).answer(recall);
    }

    private CompletableFuture<Reply> answer(Recall recall) {
        if (version != null && !isStateless() && !WITH_HANDSHAKE.contains(version)) {
            ObjectNode fault = fault(UNSUPPORTED_VERSION, "this revision of MCP is not supported");
            ObjectNode data = fault.putObject("data").put("requested", version);
            WITH_HANDSHAKE.forEach(data.putArray("supported").add(STATELESS)::add);
            return error(400, id, fault);
        }
        if (!headersAgree()) {
            return error(
                    400,
                    id,
                    fault(HEADER_MISMATCH, "MCP-Protocol-Version, Mcp-Method and Mcp-Name must be as in the body"));
        }
        return switch (method) {
            case "initialize" -> completedFuture(initialized());
            case "server/discover" -> completedFuture(discovered());
            case "ping" -> completedFuture(result(Json.object()));
            case "tools/list" -> completedFuture(cacheable(Json.object().set("tools", Tools.list())));
            case "tools/call" -> call(recall);
            default ->
                error(
                        isStateless() ? 404 : 200,
                        id,
                        fault(METHOD_NOT_FOUND, Refusal.quoted(method) + " is not served"));
        };
    }

    private boolean isStateless() {
        return STATELESS.equals(version);
    }

    /** A gateway may have let the request through by its headers. */
    private boolean headersAgree() {
        String inBody = params.path("_meta").path(META + "protocolVersion").textValue();
        if (!isStateless()) {
            return method.equals("initialize") || !STATELESS.equals(inBody);
        }
        return STATELESS.equals(inBody)
                && method.equals(headers.apply("Mcp-Method"))
                && (!method.equals("tools/call") || params.path("name").asText().equals(headers.apply("Mcp-Name")));
    }

    private Reply initialized() {
        String asked = params.path("protocolVersion").asText();
        return result(capabilities()
                .put("protocolVersion", WITH_HANDSHAKE.contains(asked) ? asked : WITH_HANDSHAKE.get(0))
                .set("serverInfo", serverInfo()));
    }

    private Reply discovered() {
        ObjectNode result = capabilities();
        WITH_HANDSHAKE.forEach(result.putArray("supportedVersions").add(STATELESS)::add);
        return cacheable(result);
    }

    private CompletableFuture<Reply> call(Recall recall) {
        String name = params.path("name").asText();
        JsonNode arguments = params.hasNonNull("arguments") ? params.get("arguments") : Json.object();
        if (!Tools.NAMES.contains(name) || !arguments.isObject()) {
            String message = "`name` must be " + String.join(" or ", Tools.NAMES) + ", and `arguments` an object";
            return error(isStateless() ? 400 : 200, id, fault(INVALID_PARAMS, message));
        }
        return Tools.call(name, arguments, recall).thenApply(this::result);
    }

    private static ObjectNode capabilities() {
        ObjectNode result = Json.object();
        result.putObject("capabilities").putObject("tools");
        return result;
    }

    private static ObjectNode serverInfo() {
        String release = McpRequest.class.getPackage().getImplementationVersion();
        return Json.object().put("name", "compactor").put("version", Objects.requireNonNullElse(release, "unknown"));
    }

    private Reply cacheable(ObjectNode result) {
        return result(isStateless() ? result.put("ttlMs", TOOLS_VALID_MILLIS).put("cacheScope", "private") : result);
    }

    private Reply result(ObjectNode result) {
        if (isStateless()) {
            result.put("resultType", "complete").putObject("_meta").set(META + "serverInfo", serverInfo());
        }
        return Reply.ok(envelope(id).set("result", result));
    }

    private static ObjectNode fault(int code, String message) {
        return Json.object().put("code", code).put("message", message);
    }

    private static CompletableFuture<Reply> error(int status, JsonNode id, ObjectNode fault) {
        return completedFuture(new Reply(status, Json.bytes(envelope(id).set("error", fault))));
    }

    private static ObjectNode envelope(JsonNode id) {
        return Json.object().put("jsonrpc", "2.0").set("id", id);
    }
}
