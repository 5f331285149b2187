package io.compactor.client.copy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Event;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.session.copy.Cut;
import io.compactor.session.copy.ImportPart;
import io.compactor.session.copy.Line;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Packs lines into the events of one import. Each is within the limits of any event, and has at most one checkpoint. */
final class Parts {
    /** Larger parts would hold up the other sessions of the partition for longer. */
    private static final int USUAL_BYTES = 1 << 20;

    /** Room for the fields of a part that are not counted, and for those of a run beside its event id. */
    private static final int FRAME_BYTES = 4096;

    private static final int RUN_BYTES = 80;

    private final Limits limits;
    private final @Nullable String eventId;
    private final String stage = UUID.randomUUID().toString();
    private final Queue<Part> ready = new ArrayDeque<>();
    private final List<ImportPart.Counted> runs = new ArrayList<>();
    private ObjectNode event = Json.object();
    private @Nullable Cut checkpoint;
    private long bytes;
    private long number;
    private boolean replays;

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Part(long number, byte[] event, boolean last) {}

    Parts(Limits limits, @Nullable String eventId) {
        this.limits = limits;
        this.eventId = eventId;
    }

    /** The next part that is full, or null. */
    @Nullable
    Part take() {
        return ready.poll();
    }

    /** Throws {@link Refusal}. */
    void add(Line line, @Nullable JsonNode policy) {
        replays |= line.export() != null;
        set("format", line.format());
        set("policy", policy);
        set("metadata", line.metadata());
        set("model", line.model());
        set("system", line.system());
        set("tools", line.tools());
        if (line.checkpoint() != null) {
            add(line.checkpoint());
        }
        for (RawJson item : line.appended()) {
            add(item, line.run());
        }
    }

    void finish(ImportPart.Last last) {
        makeRoom(last.dropped().length(), false);
        close(last);
    }

    private void set(String field, @Nullable Object value) {
        if (value != null) {
            makeRoom(Json.bytes(value).length, event.has(field) || checkpoint != null || !runs.isEmpty());
            event.putPOJO(field, value);
        }
    }

    private void add(Cut cut) {
        boolean tooLarge = cut.view() != null && Json.bytes(cut).length > limits.maxEventBytes() - FRAME_BYTES;
        Cut sent = tooLarge ? cut.withView(Cut.View.TOO_LARGE) : cut;
        makeRoom(Json.bytes(sent).length, checkpoint != null || !runs.isEmpty());
        checkpoint = sent;
    }

    private void add(RawJson item, Line.Run run) {
        int idBytes = run.eventId() == null ? 0 : Json.bytes(run.eventId()).length;
        makeRoom((long) item.length() + RUN_BYTES + idBytes, event.path("items").size() == limits.maxEventItems());
        event.withArrayProperty("items").addPOJO(item);
        int last = runs.size() - 1;
        if (last >= 0 && runs.get(last).of().equals(run)) {
            runs.set(last, new ImportPart.Counted(runs.get(last).count() + 1, run));
        } else {
            runs.add(new ImportPart.Counted(1, run));
        }
    }

    private void makeRoom(long more, boolean needsNewPart) {
        if (bytes > 0 && (needsNewPart || bytes + more > Math.min(USUAL_BYTES, limits.maxEventBytes() - FRAME_BYTES))) {
            close(null);
        }
        bytes += more;
    }

    private void close(ImportPart.@Nullable Last last) {
        event.put("type", Event.Type.IMPORT.wireName()).put("event_id", eventId);
        event.putPOJO("import", new ImportPart(stage, number, replays, checkpoint, runs, last));
        byte[] json = Json.bytes(event);
        if (json.length > limits.maxEventBytes()) {
            throw new Refusal(
                    Refusal.Code.TOO_LARGE,
                    "an item, a summary or a prompt takes %d bytes in its event, and max_event_bytes is %d"
                            .formatted(json.length, limits.maxEventBytes()));
        }
        ready.add(new Part(number++, json, last != null));
        event = Json.object();
        runs.clear();
        checkpoint = null;
        bytes = 0;
    }
}
