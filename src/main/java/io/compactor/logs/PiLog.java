package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * pi's session files, as Anthropic messages whichever provider answered. Version 1 is a list. From version 2 on every
 * entry names its parent, and one that doesn't follow the entry before it starts a branch.
 */
final class PiLog {
    private static final BranchEnd ROOT = new BranchEnd(null, new Entry(1, Json.object()), false, 0, PiPrompt.NONE);

    private final RecordingBuilder recording = new RecordingBuilder(Format.anthropic());
    private final AnthropicTurns turns = new AnthropicTurns(recording);
    private final Map<String, BranchEnd> places = new HashMap<>();
    /** Extensions add roles and blocks. Without pi's header, one that is not known may be another agent's. */
    private final boolean hasHeader;

    private BranchEnd tip = ROOT;

    /** The end of a branch, after {@code entry}. {@code showsSummary} says whether the entry's summary was played. */
    private record BranchEnd(
            @Nullable BranchEnd before, Entry entry, boolean showsSummary, long seq, PiPrompt prompt) {}

    private PiLog(boolean hasHeader) {
        this.hasHeader = hasHeader;
    }

    static boolean recognises(Entry entry) {
        return entry.type().equals("message") && entry.path("message").has("role");
    }

    static Recording read(List<Entry> entries) {
        PiLog log = new PiLog(entries.stream().anyMatch(entry -> entry.type().equals("session")));
        String sessionId = "";
        List<Entry> edits = new ArrayList<>();
        for (Entry entry : entries) {
            boolean isEdit = entry.type().equals("context_edit");
            if (!edits.isEmpty()
                    && !(isEdit
                            && entry.text("parentId")
                                    .equals(edits.get(edits.size() - 1).text("id")))) {
                log.edit(edits);
                edits.clear();
            }
            if (isEdit) {
                edits.add(entry);
            } else if (entry.type().equals("session")) {
                sessionId = sessionId.isEmpty() ? entry.text("id") : sessionId;
            } else {
                log.add(entry);
            }
        }
        if (!edits.isEmpty()) {
            log.edit(edits);
        }
        return log.recording.build(sessionId);
    }

    private void add(Entry entry) {
        boolean branched = moveTo(parentOf(entry), entry);
        play(entry, entry.type().equals("compaction") ? recording.isEmpty() : !branched);
        remember(entry);
    }

    private BranchEnd parentOf(Entry entry) {
        return entry.path("parentId").isNull() ? ROOT : places.getOrDefault(entry.text("parentId"), tip);
    }

    private void remember(Entry entry) {
        if (!entry.text("id").isEmpty()) {
            places.put(entry.text("id"), tip);
        }
    }

    private boolean moveTo(BranchEnd place, Entry cause) {
        boolean branched = recording.rewind(cause, place.seq(), cause.type().equals("branch_summary"));
        if (branched) {
            turns.close();
            place.prompt().applyTo(recording);
        }
        tip = place;
        return branched;
    }

    private void play(Entry entry, boolean showsSummary) {
        PiPrompt prompt = tip.prompt();
        if (role(entry).equals("system")) {
            prompt = prompt.after(entry.path("message"));
            prompt.applyTo(recording);
        } else if (entry.path("systemMessage").isObject()) {
            prompt = prompt.equals(PiPrompt.NONE) ? prompt.after(entry.path("systemMessage")) : prompt;
            prompt.applyTo(recording);
        }
        switch (entry.type()) {
            case "message" -> addMessage(entry, entry.path("message"));
            case "custom_message" -> turns.addWithinTurn(entry, blocks(entry, entry.json()));
            case "compaction" -> {
                recording.skipCompaction();
                addSummaryIf(showsSummary, entry, entry.json());
            }
            case "branch_summary" -> addSummaryIf(showsSummary, entry, entry.json());
            default -> {}
        }
        tip = new BranchEnd(tip, entry, showsSummary, recording.head(), prompt);
    }

    /** A session's items never change, so a run of edits is a branch that repeats the history from the first of them. */
    private void edit(List<Entry> edits) {
        moveTo(parentOf(edits.get(0)), edits.get(0));
        Map<String, JsonNode> replacements = new HashMap<>();
        edits.forEach(edit -> replacements.put(edit.text("targetId"), edit.path("replacement")));
        Deque<BranchEnd> repeated = fromFirstChange(replacements);
        if (!repeated.isEmpty()) {
            recording.skipCompaction();
            BranchEnd start = repeated.getFirst().before();
            moveTo(start == null ? ROOT : start, edits.get(0));
        }
        for (BranchEnd place : repeated) {
            JsonNode replacement = replacements.get(place.entry().text("id"));
            if (replacement == null) {
                play(place.entry(), place.showsSummary());
            } else if (!replacement.isNull()) {
                ObjectNode edited = place.entry().json().deepCopy();
                ObjectNode holder = edited.path("message") instanceof ObjectNode message ? message : edited;
                holder.set("content", replacement.isObject() ? replacement.path("content") : replacement);
                play(new Entry(place.entry().line(), edited), false);
            }
        }
        edits.forEach(this::remember);
    }

    /** The results of one response share a message, so what is repeated starts at a prompt or a response. */
    private Deque<BranchEnd> fromFirstChange(Map<String, JsonNode> replacements) {
        Set<String> targets = new HashSet<>(replacements.keySet());
        Deque<BranchEnd> passed = new ArrayDeque<>();
        int needed = 0;
        boolean inChangedTurn = false;
        BranchEnd place = tip;
        while (place.before() != null && (inChangedTurn || !targets.isEmpty())) {
            BranchEnd before = place.before();
            passed.addFirst(place);
            String id = place.entry().text("id");
            String role = role(place.entry());
            boolean empty = role.equals("assistant") && place.seq() == before.seq();
            inChangedTurn |= targets.remove(id)
                    && !(empty && replacements.getOrDefault(id, Json.object()).isNull());
            needed = inChangedTurn ? passed.size() : needed;
            inChangedTurn &= place.seq() == before.seq() || !(role.equals("user") || role.equals("assistant"));
            place = before;
        }
        while (passed.size() > needed) {
            passed.removeFirst();
        }
        return passed;
    }

    private static String role(Entry entry) {
        return entry.path("message").path("role").asText("");
    }

    /** A summary plays only if the file lacks the history that it stands for. */
    private void addSummaryIf(boolean originalIsMissing, Entry entry, JsonNode holder) {
        if (originalIsMissing && holder.path("summary").isTextual()) {
            turns.addPrompt(entry, AnthropicTurns.blocks(entry, holder.path("summary")));
        }
    }

    private void addMessage(Entry entry, JsonNode message) {
        switch (message.path("role").asText("")) {
            case "user" -> turns.addPrompt(entry, blocks(entry, message));
            case "assistant" -> addAssistant(entry, message);
            case "toolResult" -> turns.addWithinTurn(entry, List.of(result(entry, message)));
            case "custom", "hookMessage" -> turns.addWithinTurn(entry, blocks(entry, message));
            case "branchSummary", "compactionSummary" -> addSummaryIf(true, entry, message);
            case "bashExecution" -> {
                if (!message.path("excludeFromContext").asBoolean(false)) {
                    turns.addWithinTurn(entry, List.of(shellRun(message)));
                }
            }
            case "" -> throw new LogException(entry.line(), "a message needs a `role`");
            case "system" -> {}
            default -> requireHeader(entry, "`role`");
        }
    }

    private void requireHeader(Entry entry, String unknown) {
        if (!hasHeader) {
            throw new LogException(entry.line(), "this " + unknown + " is not one of pi's");
        }
    }

    private void addAssistant(Entry entry, JsonNode message) {
        List<JsonNode> blocks = blocks(entry, message);
        if (!blocks.isEmpty()) {
            recording.set("model", message.path("model"));
            turns.addResponse(entry, blocks);
            JsonNode used = message.path("usage");
            recording.report(AnthropicTurns.usage(used, used.path("cacheRead"), used.path("cacheWrite")));
        }
    }

    private ObjectNode result(Entry entry, JsonNode message) {
        return AnthropicTurns.result(
                callId(message.path("toolCallId")),
                blocks(entry, message),
                message.path("isError").asBoolean(false));
    }

    private static ObjectNode shellRun(JsonNode message) {
        return AnthropicTurns.shellRun(
                message.path("command").asText(""),
                message.path("output").asText(""),
                message.path("exitCode").asInt(0));
    }

    private List<JsonNode> blocks(Entry entry, JsonNode message) {
        List<JsonNode> blocks = new ArrayList<>();
        if (!message.hasNonNull("content")) {
            return blocks;
        }
        boolean byClaude = message.path("api").asText("anthropic").startsWith("anthropic");
        for (JsonNode block : AnthropicTurns.blocks(entry, message.path("content"))) {
            switch (block.path("type").asText("")) {
                case "text" -> blocks.add(AnthropicTurns.text(block.path("text").asText("")));
                case "thinking" -> blocks.addAll(thinking(block, byClaude));
                case "toolCall" ->
                    blocks.add(AnthropicTurns.call(
                            callId(block.path("id")), block.path("name").asText(""), block.path("arguments")));
                case "image" ->
                    blocks.add(
                            block.has("source")
                                    ? block
                                    : AnthropicTurns.media(
                                            block.path("mimeType").asText(""),
                                            block.path("data").asText("")));
                default -> {
                    if (!ApiShapes.isPart(Format.anthropic(), block)) {
                        requireHeader(entry, "block");
                    }
                    blocks.add(block);
                }
            }
        }
        return blocks;
    }

    private static List<JsonNode> thinking(JsonNode block, boolean byClaude) {
        String signature = byClaude ? block.path("thinkingSignature").asText("") : "";
        return !signature.isEmpty() && block.path("redacted").asBoolean(false)
                ? List.of(Json.object().put("type", "redacted_thinking").put("data", signature))
                : AnthropicTurns.thinking(block.path("thinking").asText(""), signature);
    }

    /** For OpenAI's models pi joins the call's id and its item's. A stream that broke early can leave none. */
    private static String callId(JsonNode id) {
        String callId = id.asText("").split("\\|", 2)[0];
        return callId.isEmpty() ? "call" : callId;
    }
}
