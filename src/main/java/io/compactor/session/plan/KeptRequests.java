package io.compactor.session.plan;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.session.state.Entry;
import io.compactor.session.state.History;
import io.compactor.session.state.Size;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Chooses which hidden user requests a view keeps: the latest, the first, then others from newest to oldest. */
final class KeptRequests {
    /** A request is not clipped to less than this. */
    private static final int LEAST = 64;

    private final LoadedView view;
    private final History history;
    private final Format format;

    /** A request as it is shown. It is {@code changed} if it is clipped, or has lost the results that it carried. */
    record Kept(Entry entry, boolean changed) {}

    KeptRequests(LoadedView view, History history) {
        this.view = view;
        this.history = history;
        this.format = view.header.format();
    }

    /** Chooses among {@code requests}, oldest first, given the {@code room} that is left below the target. */
    List<Kept> choose(List<Entry> requests, long room) {
        long budget = view.budgets.user;
        List<Kept> chosen = new ArrayList<>();
        List<Entry> others = new ArrayList<>(requests);
        long used = 0;
        if (!others.isEmpty() && others.get(0).seq() == history.firstRequest() && !isLatest(others.get(0))) {
            used += add(others.remove(0), budget, chosen);
        }
        if (!others.isEmpty() && isLatest(others.get(others.size() - 1))) {
            used += add(others.remove(others.size() - 1), Math.max(budget, room - used), chosen);
        }
        // Text beside a result is often the platform's own, so it displaces no message that is all the user's.
        others.sort(Comparator.comparing(KeptRequests::standsAlone));
        boolean noneNewer = Stream.concat(
                        view.tailAfter(history.hidden()).stream(),
                        requests.stream().filter(this::isLatest))
                .noneMatch(entry -> entry.isRequest() && standsAlone(entry));
        if (noneNewer && !others.isEmpty() && standsAlone(others.get(others.size() - 1))) {
            used += add(others.remove(others.size() - 1), Math.max(budget, room - used), chosen);
        }
        // A long first or latest request leaves the others half the budget, if the target has room for that.
        long left = Math.min(Math.max(budget - used, budget / 2), room - used);
        // Every later plan reads the originals of the kept requests again, however small they are shown.
        long bytesLeft = view.log.limits().maxRecordBytes();
        for (int i = others.size() - 1; i >= 0 && left > 0 && bytesLeft > 0; i--) {
            Entry request = others.get(i);
            bytesLeft -= request.bytes();
            long weight = weight(alone(request));
            boolean longOne = weight > budget / 2;
            if (weight > left && (!longOne || left < LEAST)) {
                break;
            }
            // One pasted file should not push out every request before it.
            Kept kept = within(request, weight <= left ? left : Math.max(LEAST, left / 2));
            if (weight(kept.entry().item()) <= left) {
                chosen.add(kept);
                left -= weight(kept.entry().item());
            }
        }
        return chosen;
    }

    private static boolean standsAlone(Entry request) {
        return request.facts().results().isEmpty() && !request.facts().has(Trait.BESIDE_OUTPUT);
    }

    private boolean isLatest(Entry request) {
        return request.seq() == view.header.counts().getRequest();
    }

    private long add(Entry request, long budget, List<Kept> chosen) {
        Kept kept = within(request, Math.max(LEAST, budget));
        chosen.add(kept);
        return weight(kept.entry().item());
    }

    private Kept within(Entry request, long budget) {
        Item shown = view.clipped(
                request.seq(), budget, () -> Clip.item(format, alone(request), request.seq(), budget, this::weight));
        return new Kept(request.showing(shown), !shown.equals(request.item()));
    }

    private Item alone(Entry request) {
        Item item = request.item();
        return request.facts().results().isEmpty()
                ? item
                : format.read(format.withoutResults((ObjectNode) item.json().tree()));
    }

    private long weight(Item item) {
        return view.budgets.weight(Size.of(item, false).plus(Size.ofMarks(view.rules.alternateRoles() ? 1 : 0)));
    }
}
