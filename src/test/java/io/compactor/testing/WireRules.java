package io.compactor.testing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What each provider refuses, written without any of the product's code. Calls may be open at the very end. */
public final class WireRules {
    private final List<String> found = new ArrayList<>();
    private final List<String> waiting = new ArrayList<>();
    private final Set<String> hosted = new HashSet<>();
    private int documents;

    private WireRules() {}

    public static List<String> violations(String format, Iterable<JsonNode> items) {
        WireRules rules = new WireRules();
        switch (format) {
            case "chat" -> items.forEach(rules::chat);
            case "responses" -> rules.responses(items);
            default -> rules.anthropic(items);
        }
        for (JsonNode item : items) {
            String role = item.path("role").asText();
            if (!role.equals("system") && !role.equals("developer")) {
                boolean compaction = type(item).equals("compaction")
                        || type(item.path("content").path(0)).equals("compaction");
                rules.check(role.equals("user") || compaction, "the first item is not the user's");
                break;
            }
        }
        return rules.found;
    }

    /** Whether the templates of Gemma and Mistral take these Chat messages. */
    public static boolean alternates(Iterable<JsonNode> messages) {
        String before = "";
        for (JsonNode message : messages) {
            String role = message.path("role").asText();
            if (role.equals("user")
                    ? before.equals("user") || before.equals("tool")
                    : role.equals("assistant") && role.equals(before)) {
                return false;
            }
            before = role.equals("system") ? before : role;
        }
        return true;
    }

    private void chat(JsonNode message) {
        if (message.path("role").asText().equals("tool")) {
            answer(message.path("tool_call_id").asText());
            return;
        }
        nothingWaits();
        message.path("tool_calls").forEach(call -> waiting.add(call.path("id").asText()));
    }

    private void responses(Iterable<JsonNode> items) {
        List<String> async = new ArrayList<>();
        for (JsonNode item : items) {
            String id = item.path("call_id").asText();
            switch (type(item)) {
                case "function_call", "custom_tool_call" -> (item.path("async").asBoolean() ? async : waiting).add(id);
                case "function_call_output", "custom_tool_call_output" -> {
                    if (waiting.contains(id) || !async.remove(id)) {
                        answer(id);
                    }
                }
                default -> {
                    if (item.path("role").asText().equals("user")) {
                        nothingWaits();
                    }
                }
            }
        }
    }

    /** The API merges neighbours of one role, so the rules hold for the merged turns. */
    private void anthropic(Iterable<JsonNode> messages) {
        Set<String> ids = new HashSet<>();
        Set<String> running = new HashSet<>();
        String before = "";
        boolean otherSeen = false;
        for (JsonNode message : messages) {
            String role = message.path("role").asText();
            if (message.has("output_config") && message.path("content").isEmpty()) {
                continue;
            }
            check(
                    !role.equals("system") || before.equals("user") || before.equals("system"),
                    "system follows no user turn");
            check(!before.equals("system") || !role.equals("user"), "a user turn follows system");
            if (!role.equals(before) && !role.equals("user")) {
                nothingWaits();
            }
            otherSeen &= role.equals(before);
            JsonNode blocks = message.path("content").isTextual()
                    ? JsonNodeFactory.instance
                            .arrayNode()
                            .add(text(message.path("content").asText()))
                    : message.path("content");
            check(!blocks.isEmpty(), "an empty message");
            for (JsonNode block : blocks) {
                check(
                        !type(block).equals("text")
                                || !block.path("text").asText().isBlank(),
                        "a blank text");
                pointsAtWhatIsThere(block);
                if (type(block).equals("tool_result")) {
                    check(!otherSeen, "a result after other content");
                    String id = block.path("tool_use_id").asText();
                    if (!running.remove(id)) {
                        answer(id);
                    }
                    if (block.path("status").asText().equals("running")) {
                        running.add(id);
                    }
                    continue;
                }
                otherSeen = true;
                if (role.equals("user")) {
                    nothingWaits();
                } else if (type(block).equals("tool_use")) {
                    String id = block.path("id").asText();
                    check(
                            ids.add(id) && id.matches("[a-zA-Z0-9_-]+"),
                            "the call id " + id + " is repeated or malformed");
                    waiting.add(id);
                }
            }
            before = role;
        }
    }

    private void pointsAtWhatIsThere(JsonNode block) {
        documents += Collections.frequency(block.findValuesAsText("type"), "document");
        for (JsonNode citation : block.path("citations")) {
            check(citation.path("document_index").asInt(-1) < documents, "a citation without its document");
        }
        if (type(block).endsWith("_tool_use")) {
            hosted.add(block.path("id").asText());
        } else if (type(block).endsWith("_tool_result")) {
            check(hosted.contains(block.path("tool_use_id").asText()), "a hosted result without its call");
        }
    }

    private static JsonNode text(String text) {
        return JsonNodeFactory.instance.objectNode().put("type", "text").put("text", text);
    }

    private static String type(JsonNode node) {
        return node.path("type").asText();
    }

    private void answer(String id) {
        check(waiting.remove(id), "the result " + id + " has no call");
    }

    private void nothingWaits() {
        check(waiting.isEmpty(), "the calls " + waiting + " have no result");
        waiting.clear();
    }

    private void check(boolean holds, String otherwise) {
        if (!holds) {
            found.add(otherwise);
        }
    }
}
