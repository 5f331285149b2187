package io.compactor.gateway;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;

/** Requests and items for the tests. */
public final class Talks {
    private Talks() {}

    public static ObjectNode json(String singleQuoted) {
        return Json.objectIn(singleQuoted.replace('\'', '"')).orElseThrow();
    }

    public static ObjectNode say(String role, String text) {
        return Json.object().put("role", role).put("content", text);
    }

    public static ObjectNode trigger() {
        return json("{'type':'compaction_trigger'}");
    }

    /** Turns of about 250 tokens each. Their items start with marks such as {@code [ask 3]} and {@code [say 3]}. */
    public static List<JsonNode> turns(int from, int to) {
        List<JsonNode> items = new ArrayList<>();
        for (int turn = from; turn < to; turn++) {
            items.add(say("user", "[ask " + turn + "]" + " please go on".repeat(10)));
            items.add(say("assistant", "[say " + turn + "]" + " the work goes well".repeat(50)));
        }
        return items;
    }

    /** Each part is an item, or a list of them. */
    public static ObjectNode request(Object... parts) {
        ObjectNode body = Json.object().put("model", "any");
        ArrayNode input = body.putArray("input");
        for (Object part : parts) {
            JsonNode tree = Json.MAPPER.valueToTree(part);
            if (tree instanceof ArrayNode list) {
                input.addAll(list);
            } else {
                input.add(tree);
            }
        }
        return body;
    }

    public static ObjectNode managed(int threshold, Object... parts) {
        ObjectNode body = request(parts);
        body.putArray("context_management")
                .addObject()
                .put("type", "compaction")
                .put("compact_threshold", threshold);
        return body;
    }

    public static List<String> types(JsonNode items) {
        return items.valueStream()
                .map(item -> item.path("type").asText("message"))
                .toList();
    }
}
