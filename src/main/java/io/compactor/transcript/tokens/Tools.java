package io.compactor.transcript.tokens;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import io.compactor.transcript.content.Content;
import java.util.HashSet;
import java.util.Set;

/** What tool definitions cost. One that is marked {@code defer_loading} is not in the prompt until an item loads it. */
public final class Tools {
    private Tools() {}

    /** The tokens of the definitions that are in the prompt from the start. */
    public static int tokens(RawJson tools) {
        JsonNode tree = tools.tree();
        return Tokens.of(
                tree.findValue("defer_loading") == null
                        ? tools.toString()
                        : withoutDeferred(tree).toString());
    }

    /** The tokens of the deferred definitions among {@code tools} that {@code item} loads. */
    public static int loadedBy(JsonNode item, RawJson tools) {
        // An item that holds the definitions has been counted with them.
        Set<String> names = namesAny(item) ? namedIn(item) : Set.of();
        int tokens = 0;
        for (JsonNode tool : tools.tree()) {
            if (isDeferred(tool) && names.contains(tool.path("name").asText())) {
                tokens += Tokens.of(tool.toString());
            }
        }
        return tokens;
    }

    public static boolean namesAny(JsonNode item) {
        for (JsonNode typed : item) {
            if (typed.isContainerNode() && (Content.type(typed).equals("tool_reference") || namesAny(typed))) {
                return true;
            }
        }
        return false;
    }

    /** The tools that an item loads, by reference or with their definitions. */
    public static Set<String> namedIn(JsonNode item) {
        Set<String> names = new HashSet<>();
        if (Content.type(item).equals("tool_search_output")) {
            addDefined(item, names);
            return names;
        }
        for (JsonNode typed : item) {
            if (Content.type(typed).equals("tool_reference")) {
                names.add(typed.path("tool_name").asText(typed.path("name").asText()));
            } else if (typed.isContainerNode() && !Content.type(typed).equals("tool_removal")) {
                names.addAll(namedIn(typed));
            }
        }
        return names;
    }

    private static void addDefined(JsonNode holder, Set<String> names) {
        for (JsonNode tool : holder.path("tools")) {
            names.add(tool.path("name").asText());
            addDefined(tool, names);
        }
    }

    /** Removes the deferred definitions from a list, and from the namespaces in it. */
    public static JsonNode withoutDeferred(JsonNode tools) {
        if (tools instanceof ArrayNode list) {
            list.removeIf(Tools::isDeferred);
            list.forEach(Tools::withoutDeferred);
        } else if (tools instanceof ObjectNode namespace) {
            withoutDeferred(namespace.path("tools"));
        }
        return tools;
    }

    private static boolean isDeferred(JsonNode tool) {
        return tool.path("defer_loading").asBoolean()
                || tool.path("function").path("defer_loading").asBoolean();
    }
}
