package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Codex rollouts: Responses items in envelopes, or bare under a header line in the first versions. */
final class CodexLog {
    private static final Set<String> ENVELOPES = Set.of("session_meta", "response_item", "event_msg", "compacted");
    private static final Set<String> CLIENT_RECORDS = Set.of("ghost_snapshot", "other", "compaction_trigger");
    private static final Set<String> COMPACTIONS = Set.of("compaction", "compaction_summary", "context_compaction");

    private final RecordingBuilder recording = new RecordingBuilder(Format.responses());
    /** For each request on the current branch, the seq before it. */
    private final List<Long> requests = new ArrayList<>();

    private String sessionId = "";
    private long beforeUserItem;
    private JsonNode lastReport = MissingNode.getInstance();
    private JsonNode earlyUsage = MissingNode.getInstance();
    private Reports reports = Reports.UNKNOWN;

    /**
     * Whether this turn's usage comes before or after the items of its call. It differs by version, even in one file.
     */
    private enum Reports {
        UNKNOWN,
        BEFORE,
        AFTER
    }

    private CodexLog() {}

    static boolean recognises(Entry entry) {
        return (ENVELOPES.contains(entry.type()) && entry.path("payload").isObject())
                || entry.json().has("record_type")
                || isBareHeader(entry);
    }

    /** {@code path} is where the file lies, if that is known. */
    static Recording read(List<Entry> own, @Nullable Path path, List<String> warnings) {
        CodexLog log = new CodexLog();
        if (own.get(0).type().equals("session_meta")) {
            log.sessionId = own.get(0).path("payload").path("id").asText("");
        }
        List<Entry> entries = CodexHistory.whole(own, path, warnings);
        boolean bare = entries.stream().noneMatch(entry -> entry.json().has("payload"));
        for (Entry entry : entries) {
            if (!bare) {
                log.add(entry, entry.path("payload"));
            } else if (isBareHeader(entry)) {
                log.sessionId = entry.text("id");
            } else if (!entry.type().isEmpty()) {
                log.addItem(entry, entry.json());
            }
        }
        return log.recording.build(log.sessionId);
    }

    private static boolean isBareHeader(Entry entry) {
        ObjectNode json = entry.json();
        return json.has("id") && json.has("timestamp") && json.has("instructions") && !json.has("type");
    }

    private void add(Entry entry, JsonNode payload) {
        switch (entry.type()) {
            case "session_meta" -> {
                sessionId = sessionId.isEmpty() ? payload.path("id").asText("") : sessionId;
                JsonNode instructions = payload.path("base_instructions");
                recording.set("system", instructions.isObject() ? instructions.path("text") : instructions);
            }
            case "turn_context" -> recording.set("model", payload.path("model"));
            case "response_item" -> addItem(entry, payload);
            case "compacted" -> addCompaction(entry, payload);
            case "event_msg" -> addNotice(entry, payload);
            default -> {}
        }
    }

    private void addNotice(Entry entry, JsonNode notice) {
        switch (notice.path("type").asText("")) {
            case "token_count" -> addUsage(notice.path("info"));
            case "user_message" -> noteRequest();
            case "item_completed" -> {
                if (notice.at("/item/type").asText("").equals("UserMessage")) {
                    noteRequest();
                }
            }
            case "thread_rolled_back" -> {
                int kept =
                        Math.max(0, requests.size() - notice.path("num_turns").asInt(0));
                if (kept < requests.size()) {
                    recording.rewind(entry, requests.get(kept), false);
                    requests.subList(kept, requests.size()).clear();
                }
            }
            default -> {}
        }
    }

    /** Paginated rollouts announce a request as a completed item, and a file may hold both notices of one request. */
    private void noteRequest() {
        if (requests.isEmpty() || requests.get(requests.size() - 1) != beforeUserItem) {
            requests.add(beforeUserItem);
        }
    }

    /** A file that starts with a compaction holds nothing of the history but what replaced it. */
    private void addCompaction(Entry entry, JsonNode compaction) {
        recording.skipCompaction();
        if (recording.isEmpty()) {
            compaction.path("replacement_history").forEach(item -> addItem(entry, item));
            String summary = compaction.path("message").asText("");
            if (recording.isEmpty() && !summary.isBlank()) {
                recording.addInput(entry, Format.responses().message("user", summary));
            }
        }
    }

    private void addItem(Entry entry, JsonNode payload) {
        if (!(payload instanceof ObjectNode item)) {
            throw new LogException(entry.line(), "a response_item needs an object in `payload`");
        }
        String type = item.path("type").asText("");
        if (COMPACTIONS.contains(type)) {
            recording.skipCompaction();
            return;
        }
        if (CLIENT_RECORDS.contains(type)) {
            return;
        }
        if (type.equals("function_call_output")
                && item.path("output").path("content").isTextual()) {
            // The first versions store the output with a flag for success, and send only its text.
            item.set("output", item.path("output").path("content"));
        }
        if (item.path("role").asText("").equals("user")) {
            beforeUserItem = recording.head();
            reports = Reports.UNKNOWN;
            earlyUsage = MissingNode.getInstance();
        }
        recording.addByRole(entry, item);
        if (recording.inResponse()) {
            reports = reports == Reports.UNKNOWN ? Reports.AFTER : reports;
            recording.report(earlyUsage);
            earlyUsage = MissingNode.getInstance();
        }
    }

    private void addUsage(JsonNode info) {
        JsonNode call = info.path("last_token_usage");
        if (call.path("input_tokens").asLong() == 0 || info.equals(lastReport)) {
            return;
        }
        lastReport = info;
        ObjectNode usage = Json.object()
                .put("input_tokens", call.path("input_tokens").asLong())
                .put("output_tokens", call.path("output_tokens").asLong());
        usage.putObject("input_tokens_details")
                .put("cached_tokens", call.path("cached_input_tokens").asLong());
        usage.putObject("output_tokens_details")
                .put("reasoning_tokens", call.path("reasoning_output_tokens").asLong());
        if (reports == Reports.AFTER) {
            recording.report(usage);
        } else {
            reports = Reports.BEFORE;
            earlyUsage = usage;
        }
    }
}
