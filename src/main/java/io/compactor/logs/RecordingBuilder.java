package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.MalformedItemException;
import io.compactor.transcript.Tokens;
import io.compactor.transcript.Usage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Collects a log's items in the order of their seqs, and cuts them into events. A reader may go on changing an item
 * that it has added until it calls {@link #build}.
 */
final class RecordingBuilder {
    static final String UNNAMED = "log";

    /** An event takes no more items once it has this many, or this many bytes, so that it stays inside the limits. */
    private static final int FULL_ITEMS = 500;

    private static final int FULL_BYTES = 64 * 1024;

    private final Format format;
    private final List<Draft> drafts = new ArrayList<>();
    private final Map<String, JsonNode> settings = new HashMap<>();
    private ObjectNode changedSettings = Json.object();
    private @Nullable Draft response;
    private long lastSeq;
    private long head;
    private boolean inResponse;
    private boolean usageApplies = true;

    private record Added(Entry source, ObjectNode item, boolean byModel) {}

    private record Draft(Entry source, ObjectNode fields, List<Added> items) {}

    RecordingBuilder(Format format) {
        this.format = format;
    }

    /** The seq at the end of the current branch. */
    long head() {
        return head;
    }

    long nextSeq() {
        return lastSeq + 1;
    }

    boolean isEmpty() {
        return lastSeq == 0;
    }

    /** Sets {@code model}, {@code system} or {@code tools} from the next item on. An empty value changes nothing. */
    void set(String field, JsonNode value) {
        if (!isBlank(value)) {
            replace(field, value);
        }
    }

    /** Like {@link #set}, but an empty value removes an earlier one. */
    void replace(String field, JsonNode value) {
        if ((settings.containsKey(field) || !isBlank(value)) && !value.equals(settings.put(field, value))) {
            changedSettings.set(field, value);
        }
    }

    private static boolean isBlank(JsonNode value) {
        return value.isTextual() ? value.textValue().isBlank() : value.isEmpty();
    }

    /** Adds an item that the model did not write. */
    void addInput(Entry source, ObjectNode item) {
        if (drafts.isEmpty()) {
            start(source);
        }
        inResponse = false;
        add(new Added(source, item, false));
    }

    /** Adds the first item of a model response. */
    void addResponse(Entry source, ObjectNode item) {
        response = start(source);
        inResponse = true;
        add(new Added(source, item, true));
    }

    /** Adds an item whose role says who wrote it. In Responses, consecutive model items are one response. */
    void addByRole(Entry source, ObjectNode item) {
        boolean byModel;
        try {
            byModel = format.role(item).byModel();
        } catch (MalformedItemException e) {
            throw malformed(format, source.line(), e);
        }
        if (!byModel) {
            addInput(source, item);
        } else if (inResponse && format.equals(Format.responses())) {
            add(new Added(source, item, true));
        } else {
            addResponse(source, item);
        }
    }

    /** Whether the last item is part of a model response. */
    boolean inResponse() {
        return inResponse;
    }

    /** Sets the usage of the latest response. */
    void report(JsonNode usage) {
        if (usageApplies && response != null && Usage.measured(usage).inputTokens() > 0) {
            response.fields().set("usage", usage);
        }
    }

    /**
     * Notes that the recording agent shortened its own context here. The whole history plays on, so the usage that it
     * reports from now on measured another context.
     */
    void skipCompaction() {
        usageApplies &= isEmpty();
    }

    /** Continues from an earlier seq, and says whether that is a move. */
    boolean rewind(Entry source, long to, boolean summarize) {
        if (to == head) {
            return false;
        }
        ObjectNode fields = start(source).fields().put("type", "rewind").put("to", to);
        if (summarize) {
            fields.put("summarize", true);
        }
        head = to;
        inResponse = false;
        response = null;
        return true;
    }

    /** Throws {@link LogException} if an item is malformed. */
    Recording build(String sessionId) {
        List<Step> steps = new ArrayList<>();
        long shown = 0;
        long time = 0;
        for (Draft draft : drafts) {
            time = Math.max(time, draft.source().timeMillis());
            ObjectNode event = draft.fields();
            shown += scaled(format, Tokens.of(event.path("system").toString() + event.path("tools")));
            long unseen = Math.max(0, Usage.measured(event.path("usage")).inputTokens() - shown);
            int line = draft.source().line();
            long tokens = 0;
            int bytes = 0;
            for (Added added : draft.items()) {
                boolean full = bytes >= FULL_BYTES || event.path("items").size() >= FULL_ITEMS;
                if (full && !added.byModel()) {
                    steps.add(new Step(line, time, event, tokens, unseen));
                    event = Json.object().put("format", format.name());
                    line = added.source().line();
                    tokens = 0;
                    bytes = 0;
                }
                Item item = read(format, added.source().line(), added.item());
                event.withArrayProperty("items").add(added.item());
                long size = scaled(format, item.facts().tokens());
                tokens += size;
                shown += size;
                bytes += item.json().length();
            }
            steps.add(new Step(line, time, event, tokens, unseen));
        }
        return new Recording(usable(sessionId), format, List.copyOf(steps));
    }

    static Item read(Format format, int line, JsonNode item) {
        try {
            return format.read(item);
        } catch (MalformedItemException e) {
            throw malformed(format, line, e);
        }
    }

    static long scaled(Format format, long estimate) {
        return Math.round(estimate * format.usualScale());
    }

    private static LogException malformed(Format format, int line, MalformedItemException cause) {
        return new LogException(line, "not a valid " + format + " item: " + cause.getMessage());
    }

    private static String usable(String sessionId) {
        try {
            return SessionIds.checked(sessionId);
        } catch (Refusal unusable) {
            return UNNAMED;
        }
    }

    private Draft start(Entry source) {
        Draft draft = new Draft(source, Json.object().put("format", format.name()), new ArrayList<>());
        drafts.add(draft);
        return draft;
    }

    private void add(Added added) {
        Draft draft = drafts.get(drafts.size() - 1);
        draft.fields().setAll(changedSettings);
        changedSettings = Json.object();
        draft.items().add(added);
        head = ++lastSeq;
    }
}
