package io.compactor.session.query;

import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.session.plan.LoadedView;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Log;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What no compaction can remove, now and after a pin. {@code floor.schema.json} describes the fields. */
@Internal
public record Floor(long tokens, long tokensWithPin, List<Long> group) {
    /** Throws {@link Refusal} if {@code pin} is not on the current branch. */
    public static Floor of(Log log, @Nullable Long pin) {
        log.requireWithinLimit(log.header().size().bytes(), "the context");
        LoadedView view = new LoadedView(log);
        Size withPin = view.floor();
        List<Long> group = new ArrayList<>();
        for (Entry entry : pin == null ? List.<Entry>of() : groupOf(log, pin)) {
            group.add(entry.seq());
            if (!view.pins().require(entry)) {
                withPin =
                        withPin.plus(Size.of(entry.item(), !log.header().view().keepsStaleThinking()));
            }
        }
        return new Floor(log.header().project(view.floor()), log.header().project(withPin), group);
    }

    private static List<Entry> groupOf(Log log, long member) {
        Seqs branch = log.branch();
        if (!branch.contains(member)) {
            throw new Refusal(Refusal.Code.UNKNOWN_SEQ, "the current branch has no item " + member);
        }
        long first = log.entry(member).group();
        List<Long> seqs = branch.between(first - 1, Long.MAX_VALUE).stream()
                .takeWhile(seq -> log.entry(seq).group() == first)
                .boxed()
                .toList();
        return log.entries(Seqs.of(seqs));
    }
}
