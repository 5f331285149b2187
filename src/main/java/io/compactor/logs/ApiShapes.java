package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the messages of the three APIs look like. The service accepts shapes that it does not know, since its caller
 * names the format. A file names none, and many agents store messages that only resemble an API's.
 */
final class ApiShapes {
    /** The parts that gateways pass between all APIs, each with the fields of which it has at least one. */
    private static final Map<String, List<String>> PARTS = Map.ofEntries(
            Map.entry("text", List.of("text")),
            Map.entry("input_text", List.of("text")),
            Map.entry("output_text", List.of("text")),
            Map.entry("refusal", List.of("refusal")),
            Map.entry("thinking", List.of("thinking")),
            Map.entry("redacted_thinking", List.of("data")),
            Map.entry("image", List.of("source")),
            Map.entry("document", List.of("source")),
            Map.entry("image_url", List.of("image_url")),
            Map.entry("audio_url", List.of("audio_url")),
            Map.entry("video_url", List.of("video_url")),
            Map.entry("input_audio", List.of("input_audio")),
            Map.entry("file", List.of("file")),
            Map.entry("input_image", List.of("image_url", "file_id")),
            Map.entry("input_file", List.of("file_data", "file_id", "file_url")));

    private static final Set<String> OTHER_ANTHROPIC_BLOCKS = Set.of(
            "compaction",
            "search_result",
            "container_upload",
            "tool_reference",
            "tool_addition",
            "tool_removal",
            "mcp_tool_listing",
            "fallback");
    private static final Set<String> OTHER_RESPONSES_ITEMS = Set.of(
            "reasoning",
            "compaction",
            "compaction_summary",
            "item_reference",
            "additional_tools",
            "configuration_update",
            "program",
            "agent_message",
            "mcp_list_tools",
            "mcp_approval_request",
            "mcp_approval_response");

    private static final Set<String> ANTHROPIC_FIELDS = Set.of("role", "content", "clear_at");
    private static final Set<String> RESPONSES_FIELDS =
            Set.of("type", "role", "content", "id", "status", "phase", "created_by");
    private static final Set<String> CHAT_FIELDS = Set.of(
            "role",
            "content",
            "name",
            "tool_calls",
            "tool_call_id",
            "function_call",
            "refusal",
            "audio",
            "images",
            "annotations",
            "executed_tools",
            "cache_control",
            "extra_content",
            "provider_specific_fields",
            "reasoning",
            "reasoning_content",
            "reasoning_details",
            "reasoning_opaque",
            "reasoning_text",
            "thinking_blocks");
    private static final Map<String, Set<String>> BLOCK_FIELDS = Map.of(
            "text", Set.of("type", "text", "citations", "cache_control"),
            "tool_use", Set.of("type", "id", "name", "input", "caller", "toolset_name", "cache_control"),
            "tool_result",
                    Set.of("type", "tool_use_id", "content", "is_error", "status", "toolset_name", "cache_control"));

    private ApiShapes() {}

    /** The fields that a message with a role may have. */
    static Set<String> messageFields(Format format) {
        if (format.equals(Format.anthropic())) {
            return ANTHROPIC_FIELDS;
        }
        return format.equals(Format.chat()) ? CHAT_FIELDS : RESPONSES_FIELDS;
    }

    /**
     * Removes what a recorder has added to text, calls and results, and says whether there was any. Unless the message
     * is known to be {@code recorded}, only a block with a {@code call_id}, which no API's has, is taken for a recorder's.
     */
    static boolean removeNotesFromBlocks(JsonNode content, boolean recorded) {
        boolean removed = false;
        for (JsonNode block : content) {
            Set<String> fields = BLOCK_FIELDS.get(block.path("type").asText(""));
            if (fields != null && block instanceof ObjectNode object && (recorded || block.has("call_id"))) {
                int size = object.size();
                removed |= object.retain(fields).size() < size;
            }
        }
        return removed;
    }

    /** Whether an item without a role is one of the Responses API's. */
    static boolean isResponsesItem(JsonNode item) {
        String type = item.path("type").asText("");
        return OTHER_RESPONSES_ITEMS.contains(type)
                || ((type.endsWith("_call") || type.endsWith("_output")) && (item.has("call_id") || item.has("id")))
                || (item.size() == 1 && item.has("id"));
    }

    static boolean hasKnownParts(Format format, JsonNode content) {
        return !content.isArray() || content.valueStream().allMatch(part -> isPart(format, part));
    }

    static boolean isPart(Format format, JsonNode part) {
        String type = part.path("type").asText("");
        // OpenAI's parts hold their value under the name of their type, and so do those that other servers add.
        if (part.has("type") && PARTS.getOrDefault(type, List.of(type)).stream().anyMatch(part::has)) {
            return true;
        }
        return format.equals(Format.anthropic())
                && (OTHER_ANTHROPIC_BLOCKS.contains(type)
                        || (type.endsWith("tool_use") && part.has("input"))
                        || (type.endsWith("tool_result") && part.has("tool_use_id")));
    }

    static boolean isChatCall(JsonNode call) {
        return call.path("function").has("name") || call.path("custom").has("name");
    }
}
