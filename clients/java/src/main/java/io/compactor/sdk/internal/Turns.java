package io.compactor.sdk.internal;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The latest turns, within a number of bytes: enough to send only what is new, and to go on in an outage. Thread-safe. */
final class Turns {
    private static final int MOST_TURNS = 2_000;

    private final long mostBytes;
    private final Deque<Turn> newestFirst = new ArrayDeque<>();
    private long bytes;

    Turns(long mostBytes) {
        this.mostBytes = mostBytes;
    }

    /** Newest first. */
    synchronized List<Turn> of(Turn.Scope scope) {
        return newestFirst.stream().filter(turn -> turn.scope().equals(scope)).toList();
    }

    /** The last limit that the service gave for this policy and model, in any session. */
    synchronized Optional<Long> limitFor(History history) {
        return newestFirst.stream()
                .filter(turn -> turn.limit() > 0
                        && Objects.equals(turn.scope().policy(), history.scope.policy())
                        && Objects.equals(turn.fields().get("model"), history.fields.get("model")))
                .map(Turn::limit)
                .findFirst();
    }

    /** Keeps the turn before this one too, since this one may be a side question that the next takes back. */
    @SuppressWarnings("ReferenceEquality")
    synchronized void add(History history, Turn turn) {
        if (turn.bytes() > mostBytes) {
            return;
        }
        List<Turn> continued =
                of(turn.scope()).stream().filter(history::continues).toList();
        Turn before = continued.stream()
                .filter(each -> each.items().size() < turn.items().size())
                .max(Comparator.comparingInt(each -> each.items().size()))
                .orElse(null);
        for (Turn outdated : continued) {
            if (outdated != before) {
                newestFirst.removeIf(each -> each == outdated);
                bytes -= outdated.bytes();
            }
        }
        newestFirst.addFirst(turn);
        bytes += turn.bytes();
        while (bytes > mostBytes || newestFirst.size() > MOST_TURNS) {
            bytes -= newestFirst.removeLast().bytes();
        }
    }
}
