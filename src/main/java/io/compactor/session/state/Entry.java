package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredEntry;
import io.compactor.transcript.Details.Trait;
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
 * @param asyncCalls the seqs of the items whose last open async call it ends
 * @param leavesRunning whether it is the first result to say that a call goes on, which makes that call async
 * @param marks how many placeholders and marks a view adds for it
 * @param tools for each of its results, the name of the tool; empty if it has no call
 */
@Internal
public record Entry(
        long seq,
        @Nullable String eventId,
        long generation,
        boolean current,
        long group,
        long request,
        List<Long> asyncCalls,
        boolean leavesRunning,
        int marks,
        List<String> tools,
        Item item) {

    public Facts facts() {
        return item.facts();
    }

    public Role role() {
        return item.facts().role();
    }

    public int bytes() {
        return item.json().length();
    }

    public boolean startsGroup() {
        return group == seq;
    }

    public boolean isRequest() {
        return request == seq;
    }

    /** The same place in the log, showing something else. */
    public Entry showing(Item variant) {
        Item shown = variant.facts().has(Trait.LOADS_TOOLS)
                ? new Item(
                        variant.json(),
                        variant.facts().withLoadedTools(facts().details().loadedTokens()))
                : variant;
        return new Entry(
                seq, eventId, generation, current, group, request, asyncCalls, leavesRunning, marks, tools, shown);
    }

    public byte[] encode() {
        StoredEntry.Builder stored = StoredEntry.newBuilder()
                .setGeneration(generation)
                .setCurrent(current)
                .setGroupDistance(seq - group)
                .setRequest(request)
                .setLeavesRunning(leavesRunning)
                .setMarks(marks)
                .addAllTools(tools)
                .addAllAsyncCalls(asyncCalls)
                .setItem(StoredItems.stored(item));

        Stored.ifPresent(eventId, stored::setEventId);
        return Stored.ENTRY.write(stored.build());
    }

    public static Entry decode(long seq, byte[] value) {
        return Stored.ENTRY.read(value, stored -> from(seq, stored));
    }

    private static Entry from(long seq, StoredEntry stored) {
        return new Entry(
                seq,
                stored.hasEventId() ? stored.getEventId() : null,
                stored.getGeneration(),
                stored.getCurrent(),
                seq - stored.getGroupDistance(),
                stored.getRequest(),
                stored.getAsyncCallsList(),
                stored.getLeavesRunning(),
                stored.getMarks(),
                stored.getToolsList(),
                StoredItems.item(stored.getItem()));
    }
}
