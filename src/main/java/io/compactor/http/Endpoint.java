package io.compactor.http;

import io.javalin.http.HandlerType;
import java.util.List;

/** The routes of the API that need a caller, with their query parameters. */
enum Endpoint {
    EVENTS(HandlerType.POST, "/v1/sessions/{id}/events", "return", "since", "wait", "timeout"),
    CONTEXT(HandlerType.GET, "/v1/sessions/{id}/context", "after", "model", "since", "wait", "timeout"),
    ITEMS(HandlerType.GET, "/v1/sessions/{id}/items", "after", "limit", "order", "branch"),
    SEARCH(HandlerType.GET, "/v1/sessions/{id}/search", "q", "limit", "before", "branch"),
    CHECKPOINTS(HandlerType.GET, "/v1/sessions/{id}/checkpoints", "after", "limit", "order"),
    SESSION(HandlerType.GET, "/v1/sessions/{id}"),
    PASSAGES(HandlerType.GET, "/v1/sessions/{id}/passages", "of", "generation", "after", "limit", "order", "branch"),
    SIZES(HandlerType.GET, "/v1/sessions/{id}/sizes", "after", "limit"),
    BREAKDOWN(HandlerType.GET, "/v1/sessions/{id}/breakdown"),
    FLOOR(HandlerType.GET, "/v1/sessions/{id}/floor", "pin"),
    MATCH(HandlerType.POST, "/v1/sessions/{id}/match"),
    MCP(HandlerType.POST, "/v1/sessions/{id}/mcp"),
    FORK(HandlerType.POST, "/v1/sessions/{id}/fork", "timeout"),
    EXPORT(HandlerType.GET, "/v1/sessions/{id}/export", "timeout", "page"),
    IMPORT(HandlerType.POST, "/v1/sessions/{id}/import", "event_id", "timeout"),
    DELETE(HandlerType.DELETE, "/v1/sessions/{id}", "timeout"),
    LIST(HandlerType.GET, "/v1/sessions", "prefix", "after", "limit", "status"),
    CALLER(HandlerType.GET, "/v1/caller"),
    TOOLS(HandlerType.GET, "/v1/tools", "format");

    @SuppressWarnings("ImmutableEnumChecker")
    private final HandlerType method;

    private final String path;

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> parameters;

    Endpoint(HandlerType method, String path, String... parameters) {
        this.method = method;
        this.path = path;
        this.parameters = List.of(parameters);
    }

    HandlerType method() {
        return method;
    }

    String path() {
        return path;
    }

    List<String> parameters() {
        return parameters;
    }

    boolean concernsOneSession() {
        return path.contains("{id}");
    }

    boolean writes() {
        return !method.equals(HandlerType.GET) && this != MCP;
    }
}
