package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.logs.Recording;
import io.compactor.logs.Step;
import io.compactor.transcript.Format;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What the recorded agent does next, from any step of its log. */
final class LookAhead {
    static final int RESPONSES = 30;

    private final List<Turn> turns = new ArrayList<>();

    /** One step of the log. {@code changesBranch} says that it rewinds or deletes the agent's history. */
    private record Turn(boolean changesBranch, List<Use> items) {
        boolean responds() {
            return items.stream().anyMatch(Use::byModel);
        }
    }

    /** The references that a model item uses in its calls, or that any other item shows to the model. */
    private record Use(boolean byModel, Set<String> names) {}

    LookAhead(Recording recording) {
        for (Step step : recording.steps()) {
            List<Use> items = new ArrayList<>();
            for (JsonNode item : step.items()) {
                boolean byModel = Format.onlyAuthorOf(item)
                        .orElse(recording.format())
                        .role(item)
                        .byModel();
                items.add(new Use(byModel, byModel ? RecallNames.inCalls(item) : RecallNames.in(item)));
            }
            turns.add(new Turn(step.is("rewind") || step.is("delete"), items));
        }
    }

    /** Whether a step holds a model response, so that the context before it was sent to the model. */
    boolean responds(int step) {
        return turns.get(step).responds();
    }

    /** Of the references {@code seen}, those that a call uses from this step on before anything shows them again. */
    Set<String> needed(int from, Window seen) {
        Set<String> shownAgain = new HashSet<>();
        Set<String> used = new HashSet<>();
        int responses = 0;
        for (int i = from;
                i < turns.size() && responses < RESPONSES && !turns.get(i).changesBranch();
                i++) {
            for (Use item : turns.get(i).items()) {
                if (item.byModel()) {
                    item.names().stream()
                            .filter(name -> !shownAgain.contains(name))
                            .forEach(used::add);
                } else {
                    shownAgain.addAll(item.names());
                }
            }
            responses += responds(i) ? 1 : 0;
        }
        used.removeIf(name -> !seen.holds(name));
        return used;
    }
}
