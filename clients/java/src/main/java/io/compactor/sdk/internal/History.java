package io.compactor.sdk.internal;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A request that holds its whole conversation, compared with earlier turns. Those come newest first. */
final class History {
    /** As at the service's default emergency level. */
    private static final double FULL = 0.95;

    final Turn.Scope scope;
    final Body body;
    final Map<String, Part.Digest> fields;
    final List<Part.Digest> items;
    final List<Part.Digest> meanings = new ArrayList<>();

    History(Turn.Scope scope, Body body, List<Turn> earlier) {
        this.scope = scope;
        this.body = body;
        this.fields = body.fieldDigests();
        this.items = body.itemDigests();
        earlier.stream()
                .max(Comparator.comparingInt(this::repeats))
                .ifPresent(nearest -> meanings.addAll(nearest.meanings().subList(0, repeats(nearest))));
        for (Part item : body.items().subList(meanings.size(), items.size())) {
            meanings.add(item.meaning());
        }
    }

    /** How many of the first items have the very bytes that they had in that turn. */
    int repeats(Turn turn) {
        return common(items, turn.items());
    }

    boolean continues(Turn turn) {
        return common(meanings, turn.meanings()) == turn.meanings().size();
    }

    /** The longest turn that this continues. Failing that, one of which it repeats more than half. */
    Optional<Turn> base(List<Turn> earlier) {
        return earlier.stream()
                .filter(this::continues)
                .max(Comparator.comparingInt(turn -> turn.items().size()))
                .or(() -> earlier.stream()
                        .filter(turn -> 2 * repeats(turn) > turn.items().size())
                        .max(Comparator.comparingInt(this::repeats)));
    }

    /** The fields that are as they were in that turn. */
    List<String> sameAs(Turn turn) {
        return fields.entrySet().stream()
                .filter(field -> field.getValue().equals(turn.fields().get(field.getKey())))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** What was prepared for a turn that this continues, and then the new items. Empty if that may not fit. */
    Optional<Body> after(Turn turn) {
        int known = turn.items().size();
        List<Part> added = body.items().subList(known, items.size());
        Map<String, Part> changed = new HashMap<>(body.fields());
        sameAs(turn).forEach(changed::remove);
        long more = Stream.concat(added.stream(), changed.values().stream())
                .mapToLong(Part::estimate)
                .sum();
        long moreOutput = Math.max(0, body.outputCap() - turn.prepared().outputCap());
        if (turn.tokens() + more > FULL * (turn.limit() - moreOutput) || turn.limit() == 0) {
            return Optional.empty();
        }
        // A request may have only four cache marks, so an old item keeps its own only if the caller has left it there.
        Map<Part.Digest, Integer> unchanged = new HashMap<>();
        items.subList(0, known).forEach(item -> unchanged.merge(item, 1, Integer::sum));
        List<Part> shown = new ArrayList<>(turn.prepared().items());
        for (int i = shown.size() - 1; i >= 0; i--) {
            if (unchanged.merge(shown.get(i).digest(), -1, Integer::sum) < 0) {
                shown.set(i, shown.get(i).unmarked());
            }
        }
        shown.addAll(added);
        return Optional.of(new Body(body.format(), body.fields(), shown));
    }

    /** Whether it is too short to have been cut, so that it can go out whole. */
    boolean isShort(long limit) {
        return 2 * body.parts().mapToLong(Part::estimate).sum() <= limit - body.outputCap();
    }

    private static int common(List<Part.Digest> these, List<Part.Digest> those) {
        int count = 0;
        while (count < these.size() && count < those.size() && these.get(count).equals(those.get(count))) {
            count++;
        }
        return count;
    }
}
