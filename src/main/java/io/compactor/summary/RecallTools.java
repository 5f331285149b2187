package io.compactor.summary;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;

/**
 * Tools with which an agent finds and reads what was compacted away. Each tool's arguments are the query parameters of
 * one route, so a platform passes them on unchanged and returns the answer as the result.
 */
public final class RecallTools {
    /** Stands for {@code GET /v1/sessions/{id}/search}. */
    public static final String SEARCH = "search_history";

    /** Stands for {@code GET /v1/sessions/{id}/items}. */
    public static final String READ = "read_history";

    private RecallTools() {}

    /** A fresh list of both definitions, to add to a request's {@code tools}. */
    public static ArrayNode definitions(Format format) {
        return Json.array().add(search(format)).add(read(format));
    }

    /** Whether a tool is one of the two, also under the prefix that an MCP client gives it. */
    @Internal
    public static boolean includes(String tool) {
        return tool.endsWith(SEARCH) || tool.endsWith(READ);
    }

    private static ObjectNode search(Format format) {
        ObjectNode properties = Json.object();
        add(properties, "q", "string", "A question, a few words, or an exact name or phrase.");
        return format.tool(
                SEARCH,
                "Search this whole conversation, including what is no longer in your context. Returns the best matches,"
                        + " each with its seq and an excerpt. Use it before you repeat work or guess an earlier detail.",
                schema(properties));
    }

    private static ObjectNode read(Format format) {
        ObjectNode properties = Json.object();
        add(properties, "after", "integer", "Read the items after this seq. To read seq 42, pass 41.");
        add(properties, "limit", "integer", "How many items to read, at least 1. Items can be long, so ask for few.");
        return format.tool(
                READ,
                "Read earlier items of this conversation in full, by seq. Seqs come from " + SEARCH
                        + ", from the summary of earlier history, and from marks on clipped or cleared items.",
                schema(properties));
    }

    /** Every property is required and no other is allowed, which also suits the providers' strict modes. */
    private static ObjectNode schema(ObjectNode properties) {
        ObjectNode schema = Json.object().put("type", "object");
        schema.set("properties", properties);
        properties.fieldNames().forEachRemaining(schema.putArray("required")::add);
        return schema.put("additionalProperties", false);
    }

    private static void add(ObjectNode properties, String name, String type, String description) {
        properties.putObject(name).put("type", type).put("description", description);
    }
}
