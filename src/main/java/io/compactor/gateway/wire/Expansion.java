package io.compactor.gateway.wire;

import static io.compactor.gateway.wire.InputItem.identities;

import io.compactor.Internal;
import io.compactor.gateway.wire.CompactionItem.Origin;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Replaces our compaction items by the windows that they stand for, with nothing in them twice. */
@Internal
public final class Expansion {
    private Expansion() {}

    /** Throws {@link OpenAiError} for an item of ours that cannot be read. */
    public static List<InputItem> of(List<InputItem> input) {
        List<InputItem> window = new ArrayList<>();
        for (InputItem next : input) {
            if (CompactionItem.isOurs(next)) {
                window = rebuilt(
                        window,
                        CompactionItem.decode(
                                next.tree().path("encrypted_content").asText()));
            } else {
                window.add(next);
            }
        }
        return window;
    }

    /** The window that {@code item} stands for, given what the client has sent before it. */
    public static List<InputItem> rebuilt(List<InputItem> before, CompactionItem item) {
        List<InputItem> retained = retained(before, item);
        Set<Object> present = identities(retained);
        Set<Object> ours = identities(item.kept());
        for (Overlap.Pair request : Overlap.clippedRequests(item.kept(), retained)) {
            present.add(request.kept().identity());
            ours.add(request.sent().identity());
        }
        present.addAll(identities(Overlap.replacedSettings(item, before)));
        // The output of a compacted response is a whole window, whose requests are chosen already.
        boolean chosen = item.origin() == Origin.COMPACT && retained.stream().anyMatch(InputItem::isRequest);
        List<InputItem> missing = item.kept().stream()
                .filter(kept -> !(chosen && kept.isRequest()))
                .filter(kept -> !present.contains(kept.identity()))
                .toList();

        List<InputItem> window = retained.stream()
                .takeWhile(earlier -> earlier.role() == Role.SETTING)
                .collect(Collectors.toCollection(ArrayList::new));
        int leading = window.size();
        missing.stream().filter(kept -> kept.role() == Role.INSTRUCTION).forEach(window::add);
        // A client keeps its newest requests, so those that it lacks belong before the first that it shares with us.
        int shared = leading;
        while (shared < retained.size()
                && !(retained.get(shared).isRequest()
                        && ours.contains(retained.get(shared).identity()))) {
            shared++;
        }
        window.addAll(retained.subList(leading, shared));
        missing.stream().filter(InputItem::isRequest).forEach(window::add);
        window.addAll(retained.subList(shared, retained.size()));
        missing.stream()
                .filter(kept -> kept.role() != Role.INSTRUCTION && !kept.isRequest())
                .forEach(window::add);
        if (missing.stream().anyMatch(kept -> kept.role() == Role.COMPACTION)) {
            // A setting counts only after a provider's compaction item.
            window.sort(Comparator.comparing(one -> one.role() == Role.SETTING));
        }
        window.add(item.checkpoint());
        window.addAll(item.tail());
        return window;
    }

    /** Those of the items before ours that it does not stand for. */
    private static List<InputItem> retained(List<InputItem> before, CompactionItem item) {
        if (item.origin() == Origin.COMPACT) {
            return before;
        }
        List<InputItem> retained = new ArrayList<>(before);
        if (item.origin() == Origin.THRESHOLD) {
            // Only an instruction or a setting that has changed since is news, so the window is the same whether a
            // client prunes or not.
            Set<Object> known = identities(item.kept());
            known.addAll(identities(item.tail()));
            retained.removeIf(earlier -> !earlier.role().instructs() || !known.add(earlier.identity()));
            return retained;
        }
        retained.removeIf(earlier -> !earlier.role().instructs() && !earlier.isRequest());
        List<Object> left =
                new ArrayList<>(retained.stream().map(InputItem::identity).toList());
        for (InputItem inTail : item.tail()) {
            int last = left.lastIndexOf(inTail.identity());
            if (last >= 0) {
                left.remove(last);
                retained.remove(last);
            }
        }
        return retained;
    }
}
