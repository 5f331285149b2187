package io.compactor.history;

import io.compactor.session.match.HistoryMatch;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.View;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Builds the request that goes on, from the request's own items and a session's recipe. */
final class Rendering {
    private final HistoryRequest request;
    private final HistoryMatch.Recipe recipe;
    private final long staleThrough;
    private final View view;

    private Rendering(HistoryRequest request, HistoryMatch.Recipe recipe, long staleThrough) {
        this.request = request;
        this.recipe = recipe;
        this.staleThrough = staleThrough;
        this.view = new View(
                request.format(), recipe.rules().edition(), recipe.rules().alternateRoles());
    }

    /** {@code inDoubt} leaves out all thinking. With nothing to change, the answer is the request's own array. */
    static byte[] of(HistoryRequest request, HistoryMatch.Recipe recipe, boolean inDoubt) {
        boolean dropsThinking = (inDoubt || recipe.thinkingRefused())
                && !recipe.rules().keepsStaleThinking()
                && request.format().equals(Format.anthropic());
        return recipe.cut() || dropsThinking
                ? new Rendering(request, recipe, inDoubt ? request.size() : recipe.staleThrough()).body()
                : request.body();
    }

    private byte[] body() {
        recipe.kept().forEach(this::show);
        view.endTurn();
        if (recipe.message() != null) {
            view.add(null, request.format().read(recipe.message()), false);
        }
        LongStream.rangeClosed(recipe.hidden() + 1, request.size()).forEach(this::show);
        return request.showing(
                IntStream.range(0, view.items().size()).mapToObj(this::marked).toList());
    }

    private RawJson marked(int index) {
        RawJson shown = view.items().get(index);
        Long seq = view.seqs().get(index);
        if (seq == null) {
            return shown;
        }
        RawJson own = request.json(seq);
        return own.equals(shown) ? shown : CacheMarks.carried(own, shown);
    }

    /** The client's cache marks and blank blocks are its own business, so nothing is tidied. */
    private void show(long seq) {
        RawJson shortened = recipe.shortened().get(seq);
        Item item = shortened != null ? request.format().read(shortened) : request.item(seq);
        boolean stale = seq <= staleThrough;
        view.add(
                seq,
                new Item(item.json(), item.facts().asTidy()),
                stale && !recipe.rules().keepsStaleThinking(),
                stale);
    }
}
