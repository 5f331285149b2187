package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Usage;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Claude Code's session files, and its {@code stream-json} output. Lines play in file order. Their tree forks at every
 * parallel call and progress note, so a fork is a branch only when it leaves a prompt or a response behind.
 */
final class ClaudeCodeLog {
    private static final String SYNTHETIC = "<synthetic>";
    private static final Set<String> PLAIN_TYPES =
            Set.of("user", "assistant", "system", "summary", "result", "attachment");

    private final RecordingBuilder recording = new RecordingBuilder(Format.anthropic());
    private final AnthropicTurns turns = new AnthropicTurns(recording);
    /** For each line's uuid, the end of the branch that runs through it. */
    private final Map<String, Long> seqs = new HashMap<>();

    private final Set<List<JsonNode>> played = new HashSet<>();
    /** The seq of the latest prompt or response. All that follows it is on the current branch. */
    private long turnStart;

    private String responseId = "";
    private Usage responseUsage = Usage.NONE;

    private ClaudeCodeLog() {}

    /** Other agents copy the lines for messages, and keep their calls in lines that this reader would skip. */
    static boolean recognises(List<Entry> entries) {
        List<Entry> messages = entries.stream()
                .filter(entry -> isMessage(entry) && entry.path("message").isObject())
                .toList();
        return !messages.isEmpty()
                && (messages.stream()
                                .anyMatch(entry -> entry.json().has("uuid")
                                        || entry.path("message").has("id"))
                        || entries.stream().allMatch(entry -> PLAIN_TYPES.contains(entry.type())));
    }

    static Recording read(List<Entry> entries) {
        // Older versions write sub-agents into the main file; newer ones give each a file of its own.
        boolean subagentFile = entries.stream().filter(ClaudeCodeLog::isMessage).allMatch(ClaudeCodeLog::isSubagent);
        ClaudeCodeLog log = new ClaudeCodeLog();
        String sessionId = "";
        for (Entry entry : entries) {
            if (subagentFile || !isSubagent(entry)) {
                log.add(entry);
                sessionId = sessionId.isEmpty() ? entry.text("sessionId") : sessionId;
            }
        }
        return log.recording.build(sessionId);
    }

    private static boolean isMessage(Entry entry) {
        return entry.type().equals("user") || entry.type().equals("assistant");
    }

    private static boolean isSubagent(Entry entry) {
        return entry.flag("isSidechain") || !entry.text("parent_tool_use_id").isEmpty();
    }

    private void add(Entry entry) {
        String uuid = entry.text("uuid");
        long parent = seqs.getOrDefault(entry.text("parentUuid"), recording.head());
        JsonNode attachment = entry.path("attachment");
        if (attachment.path("type").asText("").equals("queued_command") && attachment.hasNonNull("prompt")) {
            if (!uuid.isEmpty() && !played.add(List.of(entry.path("uuid"), attachment))) {
                return;
            }
            // What arrives while the agent works reaches the model within the turn, and has no line of type `user`.
            follow(entry, parent);
            turns.addWithinTurn(entry, AnthropicTurns.blocks(entry, attachment.path("prompt")));
            parent = recording.head();
        } else if (!isMessage(entry) || entry.flag("isApiErrorMessage")) {
            if (entry.text("subtype").endsWith("compact_boundary")) {
                recording.skipCompaction();
                parent = recording.head();
            }
        } else if (!uuid.isEmpty() && !played.add(List.of(entry.path("uuid"), entry.path("message")))) {
            // A resumed session writes earlier lines again.
            return;
        } else {
            addMessage(entry, entry.path("parentUuid").isNull() ? 0 : parent);
            parent = recording.head();
        }
        if (!uuid.isEmpty()) {
            seqs.put(uuid, parent);
        }
    }

    private void addMessage(Entry entry, long parent) {
        List<JsonNode> blocks =
                AnthropicTurns.blocks(entry, entry.path("message").path("content"));
        if (entry.flag("isCompactSummary") && !recording.isEmpty()) {
            recording.skipCompaction();
        } else if (entry.type().equals("assistant")) {
            addAssistant(entry, parent, blocks);
        } else if (blocks.stream().anyMatch(AnthropicTurns::isResult)) {
            turns.addWithinTurn(entry, blocks);
        } else if (entry.flag("isMeta")) {
            follow(entry, parent);
            turns.addWithinTurn(entry, blocks);
        } else {
            follow(entry, parent);
            turns.addPrompt(entry, blocks);
            turnStart = blocks.isEmpty() ? turnStart : recording.head();
        }
    }

    private void addAssistant(Entry entry, long parent, List<JsonNode> blocks) {
        JsonNode message = entry.path("message");
        String id = message.path("id").asText("");
        Usage usage = Usage.measured(message.path("usage"));
        // Redaction can make all ids alike, but the lines of one response also report one prompt size.
        boolean samePrompt = usage.inputTokens() == responseUsage.inputTokens()
                || usage.inputTokens() == 0
                || responseUsage.inputTokens() == 0;
        if (turns.hasResponse() && !id.isEmpty() && id.equals(responseId) && samePrompt) {
            turns.extendResponse(blocks);
        } else {
            follow(entry, parent);
            if (blocks.isEmpty()) {
                return;
            }
            if (!message.path("model").asText("").equals(SYNTHETIC)) {
                recording.set("model", message.path("model"));
            }
            turns.addResponse(entry, blocks);
            turnStart = recording.head();
            responseId = id;
            responseUsage = Usage.NONE;
        }
        // Early lines of a response carry the output count from the start of its stream.
        if (usage.inputTokens() > 0 && usage.outputTokens() >= responseUsage.outputTokens()) {
            responseUsage = usage;
            recording.report(message.path("usage"));
        }
    }

    private void follow(Entry entry, long parent) {
        if (parent < turnStart && recording.rewind(entry, parent, false)) {
            turns.close();
            turnStart = recording.nextSeq();
        }
    }
}
