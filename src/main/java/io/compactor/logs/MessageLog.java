package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A list of one API's messages or items: bare, in a request body, in a Conversations list or in a trajectory. */
final class MessageLog {
    private static final List<String> LIST_FIELDS = List.of("messages", "input", "data", "history", "traj");
    /** Only SWE-agent and mini-swe-agent write these, and they send the model nothing but {@link #CHAT_FIELDS}. */
    private static final List<String> TRAJECTORY_MARKS = List.of("message_type", "agent", "tool_call_ids", "extra");

    private static final List<String> CHAT_FIELDS =
            List.of("role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content");
    private static final List<String> RECORDER_FIELDS = List.of("extra", "usage", "timestamp");

    private final Format format;
    private final RecordingBuilder recording;

    private MessageLog(Format format) {
        this.format = format;
        this.recording = new RecordingBuilder(format);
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
        MessageLog log = new MessageLog(format);
        log.recording.set("model", body.path("model"));
        log.recording.set("system", body.path(format.equals(Format.responses()) ? "instructions" : "system"));
        log.recording.set("tools", body.path("tools"));
        messages.forEach(log::add);
        return log.recording.build(sessionId);
    }

    static Recording read(List<Entry> messages, String sessionId) {
        MessageLog log = new MessageLog(formatOf(messages, Json.object()));
        messages.forEach(log::add);
        return log.recording.build(sessionId);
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
            recording.addByRole(entry, asSent(object.deepCopy()));
        }
        if (recording.inResponse()) {
            recording.report(response.path("usage"));
        }
    }

    private ObjectNode asSent(ObjectNode item) {
        if (format.equals(Format.anthropic())) {
            return item.retain("role", "content");
        }
        if (format.equals(Format.chat()) && TRAJECTORY_MARKS.stream().anyMatch(item::has)) {
            if (item.path("tool_call_ids").has(0)) {
                item.set("tool_call_id", item.path("tool_call_ids").path(0));
            }
            if (item.path("tool_calls").isEmpty()) {
                item.remove("tool_calls");
            }
            return item.retain(CHAT_FIELDS);
        }
        return item.remove(RECORDER_FIELDS);
    }
}
