package io.compactor.summary.calls;

import io.compactor.summary.Passage;
import io.compactor.transcript.Part;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A call, with its result if that is among the same passages. */
public record Action(long seq, String tool, Arguments arguments, Part.@Nullable ToolResult result) {
    /** The calls in order. Ids get reused, so a result answers a call of the latest item that used its id. */
    public static List<Action> in(List<Passage> passages) {
        List<Action> actions = new ArrayList<>();
        Map<String, Queue<Integer>> open = new HashMap<>();
        for (Passage passage : passages) {
            for (Part part : passage.parts()) {
                if (part instanceof Part.ToolCall call) {
                    Queue<Integer> waiting = open.computeIfAbsent(call.id(), id -> new ArrayDeque<>());
                    if (!waiting.isEmpty() && actions.get(waiting.element()).seq() != passage.seq()) {
                        waiting.clear();
                    }
                    waiting.add(actions.size());
                    actions.add(new Action(passage.seq(), call.name(), Arguments.of(call.arguments()), null));
                } else if (part instanceof Part.ToolResult result) {
                    Queue<Integer> waiting = open.get(result.id());
                    if (waiting != null && !waiting.isEmpty()) {
                        int index = waiting.remove();
                        Action call = actions.get(index);
                        actions.set(index, new Action(call.seq, call.tool, call.arguments, result));
                    }
                }
            }
        }
        return actions;
    }

    public boolean failed() {
        return result != null && Outcome.of(result).failed();
    }
}
