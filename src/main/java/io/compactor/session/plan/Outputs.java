package io.compactor.session.plan;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.session.state.Entry;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.Marks;
import io.compactor.transcript.tokens.Tools;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Clears tool outputs. */
final class Outputs {
    /** An output smaller than this would win nothing by being cleared. */
    private static final int WORTH_CLEARING = 60;

    private Outputs() {}

    /**
     * The entry with placeholders for its outputs, or the same entry if that wins nothing. It spares the tools that the
     * policy names, the results with the {@code spared} ids, and results that load tools.
     */
    static Entry cleared(LoadedView view, Entry entry, Set<String> spared) {
        List<String> named = view.header.policy().keepToolOutputs();
        Set<Integer> positions = new HashSet<>();
        for (int i = 0; i < entry.tools().size(); i++) {
            if (!named.contains(entry.tools().get(i))
                    && !spared.contains(entry.facts().results().get(i))) {
                positions.add(i);
            }
        }
        if (positions.isEmpty() || view.weight(entry) <= WORTH_CLEARING) {
            return entry;
        }
        if (entry.facts().has(Trait.LOADS_TOOLS)) {
            Set<String> tools = Tools.namedIn(entry.item().json().tree());
            positions.removeIf(position ->
                    !Tools.namedIn(without(view, entry, Set.of(position))).equals(tools));
        }
        Entry cleared = entry.showing(view.header.format().read(without(view, entry, positions)));
        return view.weight(cleared) < view.weight(entry) ? cleared : entry;
    }

    private static ObjectNode without(LoadedView view, Entry entry, Set<Integer> positions) {
        return view.header
                .format()
                .withResultsCleared((ObjectNode) entry.item().json().tree(), positions, Marks.cleared(entry.seq()));
    }
}
