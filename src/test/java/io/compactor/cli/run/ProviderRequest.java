package io.compactor.cli.run;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.testing.WireRules;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A request as a provider sees it. */
record ProviderRequest(String path, JsonNode body) {
    private static final int MOST_CACHE_MARKS = 4;

    String format() {
        return path.endsWith("messages") ? "anthropic" : path.endsWith("responses") ? "responses" : "chat";
    }

    JsonNode items() {
        return body.path(format().equals("responses") ? "input" : "messages");
    }

    int tokens() {
        return body.toString().length() / 4;
    }

    boolean hasTools() {
        return body.findValues("tools").stream().anyMatch(tools -> !tools.isEmpty());
    }

    /** The system prompt, the tools and then each item, in the form in which a prompt cache compares them. */
    List<JsonNode> prompt() {
        ObjectNode setting = ((ObjectNode) body).objectNode();
        List.of("system", "instructions", "tools").forEach(name -> setting.set(name, body.get(name)));
        List<JsonNode> prompt = new ArrayList<>(List.of(plain(setting)));
        items().valueStream()
                .filter(item ->
                        !(item.path("content").isArray() && item.path("content").isEmpty()))
                .forEach(item -> prompt.add(plain(item)));
        return prompt;
    }

    private static JsonNode plain(JsonNode item) {
        JsonNode copy = item.deepCopy();
        copy.findParents("cache_control").forEach(marked -> ((ObjectNode) marked).remove("cache_control"));
        if (copy.path("content").isTextual()) {
            String text = copy.get("content").asText();
            ((ObjectNode) copy)
                    .set(
                            "content",
                            Json.array().add(Json.object().put("type", "text").put("text", text)));
        }
        return copy;
    }

    /** The signature of the thinking that answers this request. */
    String signature() {
        return signatures(new ArrayList<>());
    }

    /**
     * Thinking is bound to all that came before it, apart from other thinking, and to the thinking just before it unless
     * none is left.
     */
    private String signatures(List<String> found) {
        int prefix = 0;
        String previous = "none";
        for (JsonNode item : prompt()) {
            List<JsonNode> rest = new ArrayList<>();
            for (JsonNode block : item.has("content") ? item.get("content") : List.of(item)) {
                if (!block.path("type").asText().equals("thinking")) {
                    rest.add(block);
                    continue;
                }
                String signature = block.path("signature").asText();
                if (!signature.startsWith(prefix + "/" + (previous.equals("none") ? "" : previous))) {
                    found.add(
                            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.");
                }
                previous = String.valueOf(prefix);
            }
            prefix = Objects.hash(prefix, item.path("role").asText(), rest);
        }
        return prefix + "/" + previous;
    }

    List<String> violations() {
        if (!items().isArray()) {
            return List.of();
        }
        // Calls may not stay open at the end of a request, so the model's answer is put there.
        String role = format().equals("responses") ? "user" : "assistant";
        List<JsonNode> items = new ArrayList<>(items().valueStream().toList());
        items.add(Json.object().put("role", role).put("content", "Next."));
        List<String> found = new ArrayList<>(WireRules.violations(format(), items));
        if (format().equals("anthropic")) {
            signatures(found);
            if (body.findValues("cache_control").size() > MOST_CACHE_MARKS) {
                found.add("A maximum of 4 blocks with cache_control may be provided.");
            }
        }
        return found;
    }
}
