package io.compactor.session;

import io.compactor.session.store.proto.StoredEntry;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Item;
import io.compactor.transcript.Role;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One item of the log, with its place among its ancestors. Never changed once written.
 *
 * @param generation the session's when it arrived; that checkpoint knows its branch
 * @param current whether the model wrote it in answer to a context of that generation
 * @param group the seq of the first item of its group
 * @param request the seq of the latest user request at or before it, or 0
 * @param asyncCall the seq of the async call that it answers, or 0
 * @param marks how many placeholders and marks a view adds for it
 * @param tools for each of its results, the name of the tool; empty if it has no call
 */
record Entry(
        long seq,
        @Nullable String eventId,
        long generation,
        boolean current,
        long group,
        long request,
        long asyncCall,
        int marks,
        List<String> tools,
        Item item) {

    Facts facts() {
        return item.facts();
    }

    Role role() {
        return item.facts().role();
    }

    boolean startsGroup() {
        return group == seq;
    }

    boolean isRequest() {
        return request == seq;
    }

    /** The same place in the log, showing something else. */
    Entry showing(Item variant) {
        return new Entry(seq, eventId, generation, current, group, request, asyncCall, marks, tools, variant);
    }

    byte[] encode() {
        StoredEntry.Builder stored = StoredEntry.newBuilder()
                .setGeneration(generation)
                .setCurrent(current)
                .setGroupDistance(seq - group)
                .setRequest(request)
                .setAsyncCall(asyncCall)
                .setMarks(marks)
                .addAllTools(tools)
                .setItem(StoredItems.stored(item));
        Stored.ifPresent(eventId, stored::setEventId);
        return Stored.ENTRY.write(stored.build());
    }

    static Entry decode(long seq, byte[] value) {
        StoredEntry stored = Stored.ENTRY.read(value);
        return new Entry(
                seq,
                stored.hasEventId() ? stored.getEventId() : null,
                stored.getGeneration(),
                stored.getCurrent(),
                seq - stored.getGroupDistance(),
                stored.getRequest(),
                stored.getAsyncCall(),
                stored.getMarks(),
                stored.getToolsList(),
                StoredItems.item(stored.getItem()));
    }
}
