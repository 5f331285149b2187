package io.compactor.transcript;

import static io.compactor.transcript.Format.Payload.Kind.CONTENT;
import static io.compactor.transcript.Format.Payload.Kind.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.content.BackReferences;
import io.compactor.transcript.content.Content;
import io.compactor.transcript.tokens.Tools;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Anthropic Messages: calls, results and thinking are blocks inside user and assistant messages. */
final class AnthropicFormat extends Format {
    static final AnthropicFormat INSTANCE = new AnthropicFormat();

    private static final String USE = "tool_use";
    private static final String RESULT = "tool_result";
    private static final String COMPACTION = "compaction";
    private static final Set<String> THINKING = Set.of("thinking", "redacted_thinking");
    private static final Set<String> OWN_BLOCKS =
            Set.of(USE, RESULT, COMPACTION, "redacted_thinking", "server_tool_use", "image", "document");
    private static final List<String> INPUT = List.of("input");
    private static final Set<String> CALL_FIELDS = Set.of("type", "id", "name", "input", "server_name", "toolset_name");
    private static final Set<String> MESSAGE_FIELDS = Set.of("role", "content", "clear_at", "cache_control");
    private static final List<String> UNBOUND_THINKING = List.of("deepseek", "kimi", "moonshot");
    private static final Pattern NOT_IN_AN_ID = Pattern.compile("[^a-zA-Z0-9_-]");

    private AnthropicFormat() {}

    @Override
    public String name() {
        return "anthropic";
    }

    @Override
    public ObjectNode tool(String name, String description, ObjectNode schema) {
        return Json.object().put("name", name).put("description", description).set("input_schema", schema);
    }

    @Override
    public double usualScale() {
        return 1.2;
    }

    @Override
    boolean isOwnShape(JsonNode item) {
        // Some chat servers have a `thinking` part too, but none of them signs it.
        return item.has("role")
                && (Content.hasPart(item.path("content"), OWN_BLOCKS)
                        || blocks(item, "thinking").stream().anyMatch(block -> block.has("signature")));
    }

    private static List<ObjectNode> blocks(JsonNode item, String type) {
        List<ObjectNode> found = new ArrayList<>();
        for (JsonNode block : item.path("content")) {
            if (block instanceof ObjectNode object && Content.type(block).equals(type)) {
                found.add(object);
            }
        }
        return found;
    }

    @Override
    public Role role(JsonNode item) {
        String role = requiredText(item, "role", "a message");
        if (item.hasNonNull("content") || !role.equals("system")) {
            requireShape(item.path("content"), "content");
        }
        require(!item.has("stop_reason"), "it is a whole API response; send its `role` and `content` only");
        require(role.equals("assistant") || blocks(item, USE).isEmpty(), "only an assistant message may hold tool_use");
        require(role.equals("user") || blocks(item, RESULT).isEmpty(), "only a user message may hold tool_result");
        return switch (role) {
            case "system" -> isSetting(item) ? Role.SETTING : Role.INSTRUCTION;
            case "assistant" -> holdsCompaction(item) ? Role.COMPACTION : Role.MODEL;
            case "user" -> holdsOnlyResults(item) ? Role.RESULT : Role.USER;
            default -> throw new MalformedItemException("`role` must be user, assistant or system");
        };
    }

    /** A system message that says nothing, and sets something in a field such as {@code output_config}. */
    private static boolean isSetting(JsonNode item) {
        JsonNode content = item.path("content");
        return item.path("role").asText("").equals("system")
                && (content.isTextual() ? isBlank(content.textValue()) : content.isEmpty())
                && item.properties().stream().anyMatch(field -> !MESSAGE_FIELDS.contains(field.getKey()));
    }

    @Override
    Details details(JsonNode item, int images) {
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        List<String> running = new ArrayList<>(0);
        Set<String> hosted = new HashSet<>();
        if (item.path("clear_at").asText("").equals("next_user_message") && role(item) == Role.INSTRUCTION) {
            traits.add(Trait.REMINDER);
        }
        for (JsonNode block : item.path("content")) {
            String answered = block.path("tool_use_id").asText("");
            if (Content.isHostedCall(block)) {
                hosted.add(block.path("id").asText(""));
            } else if (Content.isHostedResult(block) && !hosted.remove(answered)) {
                traits.add(Trait.ANSWERS_HOSTED_CALL);
            } else if (BackReferences.cites(block)) {
                traits.add(Trait.CITES);
            } else if (Content.type(block).equals(RESULT)
                    && block.path("status").asText("").equals("running")) {
                running.add(answered);
            }
        }
        if (!hosted.isEmpty()) {
            traits.add(Trait.OPENS_HOSTED_CALL);
        }
        if (Tools.namesAny(item)) {
            traits.add(Trait.LOADS_TOOLS);
        }
        return new Details(images, 0, running, traits);
    }

    @Override
    public boolean bindsThinking(@Nullable String model) {
        return model == null || UNBOUND_THINKING.stream().noneMatch(model.toLowerCase(Locale.ROOT)::contains);
    }

    @Override
    boolean resultsOpenTheTurn() {
        return true;
    }

    @Override
    boolean allowsSettingAnywhere() {
        return true;
    }

    /** A block whose content is null reports a failed compaction, which the API ignores on replay. */
    private static boolean holdsCompaction(JsonNode item) {
        boolean found = false;
        for (ObjectNode block : blocks(item, COMPACTION)) {
            if (!block.path("content").isNull()) {
                boolean sealed = !block.path("encrypted_content").asText("").isEmpty();
                requiredText(block, sealed ? "encrypted_content" : "content", "a compaction block");
                found = true;
            }
        }
        return found;
    }

    private static boolean holdsOnlyResults(JsonNode item) {
        boolean any = false;
        for (JsonNode block : item.path("content")) {
            if (Content.type(block).equals(RESULT)) {
                any = true;
            } else if (!isBlank(block)) {
                return false;
            }
        }
        return any;
    }

    private static boolean isBlank(JsonNode block) {
        return Content.type(block).equals("text") && isBlank(block.path("text").asText(""));
    }

    private static boolean isBlank(String text) {
        return text.chars().allMatch(c -> Character.isWhitespace(c) || Character.isSpaceChar(c) || c == 0x85);
    }

    @Override
    List<Call> calls(JsonNode item) {
        return blocks(item, USE).stream()
                .map(use -> new Call(
                        requiredText(use, "id", "a tool_use block"),
                        use.path("name").asText(""),
                        "",
                        false))
                .toList();
    }

    @Override
    List<String> results(JsonNode item) {
        return blocks(item, RESULT).stream()
                .map(result -> requiredText(result, "tool_use_id", "a tool_result block"))
                .toList();
    }

    @Override
    public List<Part> parts(JsonNode item) {
        List<Part> parts = new ArrayList<>();
        if (!item.path("content").isArray()) {
            Content.addParts(item.path("content"), parts);
        }
        item.path("content").forEach(block -> addBlock(block, parts));
        return parts;
    }

    private static void addBlock(JsonNode block, List<Part> parts) {
        String type = Content.type(block);
        switch (type) {
            case "thinking", "redacted_thinking" -> {
                String text = block.path("thinking").asText("");
                parts.add(new Part.Thought(text, text.isEmpty()));
            }
            case RESULT ->
                Content.addResult(
                        block.path("tool_use_id").asText(""),
                        block.path("content"),
                        block.path("is_error").asBoolean(false)
                                || block.path("status").asText("").equals("failed"),
                        parts);
            default -> {
                if (type.endsWith(USE)) {
                    String id = type.equals(USE) ? block.path("id").asText("") : "";
                    Content.addCall(id, block.path("name").asText(""), block, INPUT, CALL_FIELDS, parts);
                } else {
                    Content.addPart(block, parts);
                }
            }
        }
    }

    @Override
    boolean hasThinking(JsonNode item) {
        return Content.hasPart(item.path("content"), THINKING);
    }

    @Override
    boolean needsTidying(JsonNode item) {
        JsonNode content = item.path("content");
        if (isSetting(item)) {
            return content.isTextual();
        }
        if (content.isTextual()) {
            return isBlank(content.textValue()) || item.has("cache_control");
        }
        boolean otherSeen = false;
        for (JsonNode block : content) {
            boolean result = Content.type(block).equals(RESULT);
            if (isBlank(block) || (result && (otherSeen || holdsBlank(block)))) {
                return true;
            }
            otherSeen |= !result;
        }
        return content.isEmpty() || Content.hasCacheMark(item);
    }

    private static boolean holdsBlank(JsonNode result) {
        return blocks(result, "text").stream().anyMatch(AnthropicFormat::isBlank);
    }

    @Override
    List<Payload> payloads(ObjectNode item) {
        List<Payload> payloads = new ArrayList<>();
        for (JsonNode block : item.path("content")) {
            switch (Content.type(block)) {
                case USE, "server_tool_use", "mcp_tool_use" -> addPayload(block, "input", JSON, payloads);
                case RESULT, "mcp_tool_result" -> addPayload(block, "content", CONTENT, payloads);
                default -> {}
            }
        }
        addPayload(item, "content", CONTENT, payloads);
        return payloads;
    }

    @Override
    List<ObjectNode> placeholders(List<Call> calls, String text) {
        ObjectNode message = Json.object().put("role", "user");
        ArrayNode content = message.putArray("content");
        for (Call call : calls) {
            content.addObject()
                    .put("type", RESULT)
                    .put("tool_use_id", call.id())
                    .put("content", text)
                    .put("is_error", true);
        }
        return List.of(message);
    }

    @Override
    Optional<ObjectNode> repaired(ObjectNode item, Repair repair) {
        Content.removeCacheMarks(item);
        if (!repair.firstEdition() && isSetting(item)) {
            return Optional.of(item.set("content", Json.array()));
        }
        if (item.path("content").isTextual()) {
            return isBlank(item.path("content").textValue()) ? Optional.empty() : Optional.of(item);
        }
        Iterator<String> callIds = repair.callIds().iterator();
        Iterator<Optional<String>> resultIds = repair.resultIds().iterator();
        ArrayNode results = Json.array();
        ArrayNode others = Json.array();
        for (JsonNode node : item.path("content")) {
            ObjectNode block = (ObjectNode) node;
            String type = Content.type(block);
            if (type.equals(RESULT)) {
                without(block, AnthropicFormat::isBlank);
                resultIds
                        .next()
                        .ifPresentOrElse(
                                id -> results.add(block.put("tool_use_id", id)),
                                () -> others.add(strayBlock(block, repair)));
            } else if (type.equals(USE)) {
                others.add(block.put("id", callIds.next()));
            } else if (!isBlank(block) && !(repair.dropThinking() && THINKING.contains(type))) {
                others.add(block);
            }
        }
        item.set("content", results.addAll(others));
        return results.isEmpty() ? Optional.empty() : Optional.of(item);
    }

    private ObjectNode strayBlock(ObjectNode result, Repair repair) {
        return Json.object().put("type", "text").put("text", strayText(result, repair));
    }

    /** The API wants ids that are unique in a request and made of a few characters. */
    @Override
    UnaryOperator<String> callIds() {
        Map<String, Integer> uses = new HashMap<>();
        return original -> {
            String base = isPlainId(original)
                    ? original
                    : NOT_IN_AN_ID.matcher(original).replaceAll("_");
            String id = base;
            while (uses.putIfAbsent(id, 1) != null) {
                id = base + "_" + uses.merge(base, 1, Integer::sum);
            }
            return id;
        };
    }

    /** Every read of a context asks this of every call, and the pattern would take a seventh of its time. */
    private static boolean isPlainId(String id) {
        for (int at = 0; at < id.length(); at++) {
            char c = id.charAt(at);
            if (c > 'z' || !(Character.isLetterOrDigit(c) || c == '_' || c == '-')) {
                return false;
            }
        }
        return true;
    }

    /** A system message must follow a user turn, and only an assistant turn may follow it. */
    @Override
    Optional<String> bridge(@Nullable Role before, Role next) {
        if (next == Role.INSTRUCTION && (before == null || before.byModel())) {
            return Optional.of("user");
        }
        boolean userAfterSystem = before == Role.INSTRUCTION && (next == Role.USER || next == Role.RESULT);
        return userAfterSystem ? Optional.of("assistant") : Optional.empty();
    }

    @Override
    public ObjectNode withoutResults(ObjectNode item) {
        return without(item, block -> Content.type(block).equals(RESULT));
    }

    @Override
    public ObjectNode withResultsCleared(ObjectNode item, Set<Integer> positions, String text) {
        List<ObjectNode> results = blocks(item, RESULT);
        positions.forEach(position -> results.get(position).put("content", text));
        return item;
    }

    @Override
    public Optional<ObjectNode> withoutCompaction(ObjectNode item) {
        for (ObjectNode block : blocks(item, COMPACTION)) {
            // What the block says is readable, and may be all that is left of a history that began elsewhere.
            String summary = block.path("content").asText("");
            block.removeAll().put("type", "text").put("text", summary);
        }
        without(item, AnthropicFormat::isBlank);
        return item.path("content").isEmpty() ? Optional.empty() : Optional.of(item);
    }

    @Override
    boolean compactionMayLead(JsonNode item) {
        return compactionMustLead(item);
    }

    @Override
    public boolean compactionMustLead(JsonNode item) {
        return item.path("content").size() == 1 && item.path("content").path(0).has("signature");
    }

    private static ObjectNode without(ObjectNode item, Predicate<JsonNode> unwanted) {
        if (item.path("content") instanceof ArrayNode blocks) {
            blocks.removeIf(unwanted);
        }
        return item;
    }
}
