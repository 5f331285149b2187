package io.compactor.session;

import io.compactor.records.Reason;
import io.compactor.session.RandomTranscript.Kind;
import io.compactor.session.RandomTranscript.Made;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the simulation knows of one incarnation of a session, kept without any of the machine's code. */
final class Shadow {
    /** By seq, from 1. */
    final Map<Long, Made> items = new HashMap<>();

    final Map<Long, Long> parents = new HashMap<>();
    /** The generation that each item's event said it answered. */
    final Map<Long, Long> answered = new HashMap<>();

    final Set<Long> pinned = new HashSet<>();
    /** The results that a context has shown with their calls. */
    final Set<Long> paired = new HashSet<>();

    final Set<Long> released = new HashSet<>();
    /** For each summary's text, the seqs that it accounts for. */
    final Map<String, Set<Long>> covers = new HashMap<>();
    /** The seqs that `drop` or a range given up on has passed. */
    final Set<Long> waived = new HashSet<>();

    final Set<String> appliedRequests = new HashSet<>();
    /** For each provider's item, by its mark, the model that wrote it. */
    final Map<String, String> writers = new HashMap<>();

    long head;
    boolean reported;
    /** At least as many as there were model responses since the last compaction. */
    int turns = 1_000;

    void began(Reason reason) {
        turns = switch (reason) {
            case THRESHOLD, EMERGENCY, MANUAL, PROVIDER, IDLE, COST -> 0;
            case REWIND -> 1_000;
            case PIN, INSTRUCTIONS -> turns;
        };
    }

    long append(Made item, long generation) {
        long seq = items.size() + 1L;
        items.put(seq, item);
        parents.put(seq, head);
        answered.put(seq, generation);
        head = seq;
        turns += item.kind() == Kind.RESPONSE || item.kind() == Kind.OTHER ? 1 : 0;
        return seq;
    }

    List<Long> branch() {
        List<Long> branch = new ArrayList<>();
        for (long seq = head; seq != 0; seq = parents.get(seq)) {
            branch.add(seq);
        }
        Collections.reverse(branch);
        return branch;
    }
}
