package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A list of one API's messages or items: bare, in a request body, in a Conversations list or in a trajectory. Each must
 * have one of {@link ApiShapes}. A message keeps the fields that its API does not have, unless they are a recorder's.
 */
final class MessageLog {
    private static final List<String> LIST_FIELDS = List.of("messages", "input", "data", "history", "traj");
    /** Only SWE-agent and mini-swe-agent write these, and they send the model nothing but {@link #CHAT_FIELDS}. */
    private static final List<String> TRAJECTORY_MARKS = List.of("message_type", "agent", "tool_call_ids", "extra");

    private static final List<String> CHAT_FIELDS =
            List.of("role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content");
    private static final List<String> RECORDER_FIELDS = List.of("extra", "usage", "timestamp");
    /** What a whole API response has beside its message. */
    private static final Set<String> RESPONSE_FIELDS = Set.of(
            "id", "type", "model", "stop_reason", "stop_sequence", "stop_details", "container", "context_management");

    /** A field with such a name describes a stored record, so the message's other unknown fields are not sent either. */
    private static final Pattern BOOKKEEPING = Pattern.compile("(?i)ts|time|date|created|(?:created|updated).?at|active"
            + "|.*timestamp|uuid|_id|(?:session|message|parent|thread|conversation|chat).?(?:uu)?id|token.?count");
    /** A field with such a name may hold a part of the conversation. */
    private static final Pattern CONVERSATION_FIELD =
            Pattern.compile("(?i)call|tool|action|parts|steps|blocks|messages|content|attach");

    private static final Pattern PROMPT_FIELD = Pattern.compile(
            "system(.?(prompt|message|instruction)s?)?|instructions|preamble", Pattern.CASE_INSENSITIVE);

    private final Format format;
    private final RecordingBuilder recording;
    /** Whether the list is known to be the Responses API's own, so that an item of a new type is one too. */
    private final boolean takesNewTypes;
    /** The line of each call that has no result so far. */
    private final Map<String, Integer> openCalls = new LinkedHashMap<>();

    private boolean hasOwnFields;
    private int unpairedLine;

    private MessageLog(Format format, boolean takesNewTypes) {
        this.format = format;
        this.recording = new RecordingBuilder(format);
        this.takesNewTypes = takesNewTypes;
    }

    static boolean isMessage(Entry entry) {
        return entry.json().has("role")
                || (entry.type().endsWith("_call") && entry.json().has("call_id"));
    }

    /** Whether this object holds a whole conversation. */
    static boolean isBody(Entry entry) {
        return entry.type().isEmpty() && !isMessage(entry) && listField(entry).isPresent();
    }

    static Recording readBody(Entry body, JsonValues file, String sessionId) {
        String field = listField(body).orElseThrow();
        List<Entry> messages = body.path(field).isTextual()
                ? List.of(new Entry(body.line(), Format.responses().message("user", body.text(field))))
                : Entry.all(body.path(field), file);
        if (field.equals("data") && isNewestFirst(messages)) {
            Collections.reverse(messages);
        }
        Format format = field.equals("input") ? Format.responses() : formatOf(messages, body.json());
        boolean apiList = field.equals("input") || body.text("object").equals("list");
        MessageLog log = new MessageLog(format, apiList && messages.stream().anyMatch(MessageLog::isMessage));
        log.recording.set("model", body.path("model"));
        log.recording.set("system", systemPrompt(body, format, messages));
        log.recording.set("tools", body.path("tools"));
        return log.play(messages, sessionId);
    }

    static Recording read(List<Entry> messages, String sessionId) {
        return new MessageLog(formatOf(messages, Json.object()), false).play(messages, sessionId);
    }

    private Recording play(List<Entry> messages, String sessionId) {
        messages.forEach(this::add);
        if (hasOwnFields && unpairedLine > 0) {
            throw new LogException(
                    unpairedLine,
                    "these messages are an agent's own, and their calls and results do not pair as an API's do");
        }
        return recording.build(sessionId);
    }

    /** Throws {@link LogException} if the only system prompt is where the API has none. */
    private static JsonNode systemPrompt(Entry body, Format format, List<Entry> messages) {
        String field = format.equals(Format.responses()) ? "instructions" : "system";
        boolean inMessages = messages.stream()
                .anyMatch(message -> Set.of("system", "developer").contains(message.text("role")));
        body.json().forEachEntry((name, value) -> {
            boolean given = !value.isEmpty() || !value.asText("").isBlank();
            if (given
                    && !inMessages
                    && !name.equals(field)
                    && PROMPT_FIELD.matcher(name).matches()) {
                throw new LogException(body.line(), "a " + format + " request has no field `" + name + "`");
            }
        });
        if (!ApiShapes.hasKnownParts(format, body.path(field))) {
            throw new LogException(body.line(), "`" + field + "` has a part that no API has");
        }
        return body.path(field);
    }

    private static Optional<String> listField(Entry body) {
        return LIST_FIELDS.stream()
                .filter(field -> body.path(field).isArray()
                        || (field.equals("input") && body.path(field).isTextual()))
                .findFirst();
    }

    /** The Conversations API lists the newest item first unless it is asked otherwise. */
    private static boolean isNewestFirst(List<Entry> items) {
        Set<String> answered = new HashSet<>();
        Set<String> called = new HashSet<>();
        for (Entry item : items) {
            String id = item.text("call_id");
            if (!id.isEmpty()) {
                boolean output = item.type().endsWith("_output");
                if ((output ? called : answered).contains(id)) {
                    return !output;
                }
                (output ? answered : called).add(id);
            }
        }
        return !items.isEmpty() && !opens(items.get(0)) && opens(items.get(items.size() - 1));
    }

    private static boolean opens(Entry item) {
        return Set.of("user", "system", "developer").contains(item.text("role"));
    }

    /** Plain messages fit every API, so then the body's other fields decide. */
    private static Format formatOf(List<Entry> messages, JsonNode body) {
        Optional<Format> author = messages.stream()
                .flatMap(message -> itemsOf(message.json()))
                .flatMap(item -> Format.onlyAuthorOf(item).stream())
                .findFirst();
        if (author.isPresent()) {
            return author.get();
        }
        if (body.has("system")
                || body.has("anthropic_version")
                || body.path("tools").path(0).has("input_schema")
                || messages.stream().anyMatch(message -> message.json().has("stop_reason"))) {
            return Format.anthropic();
        }
        boolean typed = messages.stream().anyMatch(message -> message.type().equals("message"));
        return typed ? Format.responses() : Format.chat();
    }

    /** A recorder may store a whole API response where its items belong. */
    private static Stream<JsonNode> itemsOf(JsonNode message) {
        if (message.path("object").asText("").equals("response")) {
            return message.path("output").valueStream();
        }
        return Stream.of(
                message.has("choices") ? message.path("choices").path(0).path("message") : message);
    }

    private void add(Entry entry) {
        // mini-swe-agent ends a trajectory with a note of its own.
        if (entry.text("role").equals("exit")) {
            return;
        }
        JsonNode response =
                entry.json().has("usage") ? entry.json() : entry.path("extra").path("response");
        recording.set("model", response.path("model"));

        for (JsonNode item : itemsOf(entry.json()).toList()) {
            if (!(item instanceof ObjectNode object) || !(item.has("role") || item.has("type") || item.has("id"))) {
                throw new LogException(entry.line(), "a message needs a `role`");
            }
            ObjectNode sent = asSent(entry, object.deepCopy());
            recording.addByRole(entry, sent);
            followCalls(entry, sent);
        }
        if (recording.inResponse()) {
            recording.report(response.path("usage"));
        }
    }

    /** Notes the first result without a call, or call that has no result by the model's next message. */
    private void followCalls(Entry entry, JsonNode item) {
        if (item.path("role").asText("").equals("assistant") && unpairedLine == 0) {
            unpairedLine = openCalls.values().stream().findFirst().orElse(0);
        }
        answer(entry, item.path("tool_call_id"));
        item.path("tool_calls").forEach(call -> openCalls.put(call.path("id").asText(""), entry.line()));
        for (JsonNode block : item.path("content")) {
            if (block.path("type").asText("").equals("tool_result")) {
                answer(entry, block.path("tool_use_id"));
            }
            if (block.path("type").asText("").equals("tool_use")) {
                openCalls.put(block.path("id").asText(""), entry.line());
            }
        }
    }

    private void answer(Entry entry, JsonNode callId) {
        if (callId.isTextual() && openCalls.remove(callId.textValue()) == null && unpairedLine == 0) {
            unpairedLine = entry.line();
        }
    }

    private ObjectNode asSent(Entry entry, ObjectNode item) {
        String type = item.path("type").asText("message");
        if (!item.has("role") || (format.equals(Format.responses()) && !type.equals("message"))) {
            boolean known = format.equals(Format.responses()) && (takesNewTypes || ApiShapes.isResponsesItem(item));
            require(known, entry, "a message needs a `role`");
            return item.remove(RECORDER_FIELDS);
        }
        require(
                List.of("message", "text", item.path("role").asText("")).contains(type),
                entry,
                "no API's message has this `type`");
        require(ApiShapes.hasKnownParts(format, item.path("content")), entry, "`content` has a part that no API has");
        require(
                item.path("tool_calls").valueStream().allMatch(ApiShapes::isChatCall),
                entry,
                "a tool call needs a `function`");
        if (format.equals(Format.chat()) && TRAJECTORY_MARKS.stream().anyMatch(item::has)) {
            if (item.path("tool_call_ids").has(0)) {
                item.set("tool_call_id", item.path("tool_call_ids").path(0));
            }
            if (item.path("tool_calls").isEmpty()) {
                item.remove("tool_calls");
            }
            item.remove(RECORDER_FIELDS);
            requireNothingHidden(entry, item, true);
            return item.retain(CHAT_FIELDS);
        }
        item.remove(RECORDER_FIELDS);
        boolean recorded = item.propertyStream()
                .anyMatch(field -> BOOKKEEPING.matcher(field.getKey()).matches());
        requireNothingHidden(entry, item, recorded);
        boolean hadNotes = ApiShapes.removeNotesFromBlocks(item.path("content"), recorded);
        hasOwnFields |= recorded || hadNotes;
        // Anthropic refuses any other field in a turn.
        boolean strict = format.equals(Format.anthropic())
                && !item.path("role").asText("").equals("system");
        return recorded || strict ? item.retain(ApiShapes.messageFields(format)) : item;
    }

    /** Throws if calls or parts may be in a field that no API has. {@code dropped}: all such fields are left out. */
    private void requireNothingHidden(Entry entry, ObjectNode message, boolean dropped) {
        boolean saysNothing = message.path("content").isEmpty()
                && message.path("content").asText("").isBlank()
                && message.path("tool_calls").isEmpty()
                && !message.path("role").asText("").equals("system");
        message.forEachEntry((name, value) -> {
            if (!ApiShapes.messageFields(format).contains(name) && !RESPONSE_FIELDS.contains(name)) {
                require(!hidesList(name, value, dropped), entry, "a message holds a list in a field that no API has");
                require(!saysNothing || value.isEmpty(), entry, "a message holds nothing but fields that no API has");
                hasOwnFields |= !dropped && CONVERSATION_FIELD.matcher(name).find();
            }
        });
    }

    /** Whether a list of objects lies in this field, under a name of the conversation's unless {@code anyName}. */
    private static boolean hidesList(String name, JsonNode value, boolean anyName) {
        boolean named = anyName || CONVERSATION_FIELD.matcher(name).find();
        if (value.isArray()) {
            return value.valueStream().anyMatch(inner -> (named && inner.isObject()) || hidesList("", inner, named));
        }
        return value.propertyStream().anyMatch(field -> hidesList(field.getKey(), field.getValue(), named));
    }

    private static void require(boolean holds, Entry entry, String otherwise) {
        if (!holds) {
            throw new LogException(entry.line(), otherwise);
        }
    }
}
