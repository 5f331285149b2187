package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.transcript.Format;
import io.compactor.transcript.Usage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The service's own events, of one session or of several. An event that names no session belongs to the one before. */
final class EventLog {
    private static final Set<String> TYPES = Set.of("append", "compact", "pin", "unpin", "rewind", "delete");

    private EventLog() {}

    /** A file of events may hold some that the service refuses, but it opens with a type of ours or none. */
    static boolean recognises(List<Entry> entries) {
        Entry first = entries.get(0);
        return (TYPES.contains(first.type())
                        || (first.type().isEmpty() && !first.json().has("role")))
                && entries.stream().anyMatch(EventLog::isEvent);
    }

    private static boolean isEvent(Entry entry) {
        if (!entry.type().isEmpty()) {
            return TYPES.contains(entry.type());
        }
        return entry.json().has("items")
                && (Format.named(entry.text("format")).isPresent()
                        || entry.path("items").valueStream().allMatch(EventLog::isApiItem));
    }

    private static boolean isApiItem(JsonNode item) {
        return item.has("role")
                ? ApiShapes.hasKnownParts(Format.anthropic(), item.path("content"))
                : ApiShapes.isResponsesItem(item);
    }

    static List<Recording> read(List<Entry> entries) {
        Map<String, List<Entry>> sessions = new LinkedHashMap<>();
        String id = RecordingBuilder.UNNAMED;
        for (Entry entry : entries) {
            id = entry.json().hasNonNull("session_id") ? checkedId(entry) : id;
            sessions.computeIfAbsent(id, absent -> new ArrayList<>()).add(entry);
        }
        return sessions.entrySet().stream()
                .map(session -> recording(session.getKey(), session.getValue()))
                .toList();
    }

    private static String checkedId(Entry entry) {
        try {
            return SessionIds.checked(entry.path("session_id").isTextual() ? entry.text("session_id") : "");
        } catch (Refusal refusal) {
            throw new LogException(entry.line(), refusal.reason());
        }
    }

    private static Recording recording(String sessionId, List<Entry> entries) {
        List<Step> steps = new ArrayList<>();
        Format format = Format.named(entries.get(0).text("format")).orElse(Format.chat());
        Format current = format;
        long shown = 0;
        long time = 0;
        for (Entry entry : entries) {
            current = Format.named(entry.text("format")).orElse(current);
            time = Math.max(time, entry.timeMillis());
            ObjectNode event = entry.json();
            // Versions and generations are those of the run that was recorded, and so is what its usage measured.
            if (entry.path("generation").asLong(0) > 0) {
                event.remove("usage");
            }
            event.remove(List.of("session_id", "generation", "if_version"));
            long tokens = 0;
            for (JsonNode item : event.path("items")) {
                Format author = Format.onlyAuthorOf(item).orElse(current);
                tokens += RecordingBuilder.scaled(
                        current,
                        RecordingBuilder.read(author, entry.line(), item)
                                .facts()
                                .tokens());
            }
            shown += tokens;
            long unseen = Math.max(0, Usage.measured(event.path("usage")).inputTokens() - shown);
            steps.add(new Step(entry.line(), time, event, tokens, unseen));
        }
        return new Recording(sessionId, format, List.copyOf(steps));
    }
}
