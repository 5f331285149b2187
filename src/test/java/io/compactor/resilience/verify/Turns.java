package io.compactor.resilience.verify;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** The items of an agent's turn in one format. */
public record Turns(String format) {
    public JsonNode user(String text) {
        return message("user").put("content", text);
    }

    public JsonNode answer(String text) {
        return message("assistant").put("content", text);
    }

    public JsonNode call(String id) {
        ObjectNode item = message("assistant");
        switch (format) {
            case "chat" -> {
                ObjectNode call =
                        item.putArray("tool_calls").addObject().put("id", id).put("type", "function");
                call.putObject("function").put("name", "read").put("arguments", "{}");
            }
            case "responses" ->
                item.removeAll()
                        .put("type", "function_call")
                        .put("call_id", id)
                        .put("name", "read")
                        .put("arguments", "{}");
            default ->
                item.putArray("content")
                        .addObject()
                        .put("type", "tool_use")
                        .put("id", id)
                        .put("name", "read")
                        .putObject("input");
        }
        return item;
    }

    public JsonNode result(String id, String text) {
        return switch (format) {
            case "chat" -> message("tool").put("tool_call_id", id).put("content", text);
            case "responses" ->
                JsonNodeFactory.instance
                        .objectNode()
                        .put("type", "function_call_output")
                        .put("call_id", id)
                        .put("output", text);
            default -> {
                ObjectNode item = message("user");
                item.putArray("content")
                        .addObject()
                        .put("type", "tool_result")
                        .put("tool_use_id", id)
                        .put("content", text);
                yield item;
            }
        };
    }

    private static ObjectNode message(String role) {
        return JsonNodeFactory.instance.objectNode().put("role", role);
    }
}
