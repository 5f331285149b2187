package io.compactor.session.plan;

import io.compactor.Internal;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.History;
import io.compactor.session.state.Seqs;
import java.util.List;

/**
 * How a layout compares with the whole history, in estimated tokens.
 *
 * @param hidden the originals of all that it hides
 * @param spared how much smaller it is
 */
@Internal
public record Savings(long hidden, long spared) {
    /** What a provider's item in the transcript covers would be gone without us too, and does not count. */
    public static Savings of(Layout layout) {
        LoadedView view = layout.view;
        History history = layout.history;
        long hidden = view.base.view().getHiddenTokens();
        long tail = 0;
        for (Entry entry : view.tail) {
            long tokens = view.size(view.original(entry)).tokens();
            hidden += entry.seq() <= history.hidden() ? tokens : 0;
            tail += entry.seq() <= history.hidden() ? 0 : tokens;
        }
        History.ProviderItem item = history.providerItem();
        hidden = item != null && item.seq() != 0 ? 0 : hidden;
        long whole = view.header.promptSize().tokens()
                + hidden
                + tail
                + view.unread().tokens();
        boolean untouched = hidden == 0
                && layout.newVariants().isEmpty()
                && view.base.variants().isEmpty();
        return new Savings(
                hidden, untouched ? 0 : Math.max(0, whole - layout.size().tokens()));
    }

    /** The tokens at the start of the layout that no cut moves: the prompt, and the first items if they stay whole. */
    public static long intact(Layout layout, Checkpoint after) {
        LoadedView view = layout.view;
        Seqs branch = view.branch;
        List<Long> kept = after.kept();
        long tokens = view.header.promptSize().tokens();
        long seq = branch.after(0);
        for (int i = 0;
                i < kept.size() && kept.get(i) == seq && !after.variants().containsKey(seq);
                i++) {
            tokens += view.size(view.log.entry(seq)).tokens();
            seq = branch.after(seq);
        }
        return tokens;
    }
}
