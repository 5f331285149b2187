package io.compactor.session.query;

import io.compactor.Internal;
import io.compactor.records.Page;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.StoredLog;
import io.compactor.summary.Passage;
import io.compactor.summary.RecallTools;
import io.compactor.summary.Search;
import io.compactor.summary.search.Question;
import io.compactor.summary.search.Ranking;
import io.compactor.transcript.Call;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Part;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.Queue;

/**
 * One search of a session. It ranks the stored items in one pass, and parses only the best. There is no index, so a
 * search adds nothing to an append or to the changelog, and whatever holds for the log holds for it.
 */
@Internal
public final class Searcher {
    /** The ranking goes back in stretches of seqs, until it has read or holds too much. */
    private static final int STRETCH = 512;

    private static final long RANKED_BYTES = 1L << 30;
    private static final int RANKED_ITEMS = 1_000_000;
    private static final int HELD_BYTES = 16 << 20;

    /** The budget for items that are parsed and folded, which is far slower. */
    private static final int PARSED_BYTES = 32 << 20;

    private static final int PARSED_ITEMS = 50_000;

    /** How far past a full page the exact phrase is looked for. */
    private static final int PHRASE_BYTES = 1 << 20;

    private final StoredLog log;
    private final Seqs seqs;
    private final Search literal;
    private final Question question;
    private final Ranking ranking;
    private long rankedBytes;
    private int rankedItems;

    public Searcher(StoredLog log, Seqs seqs, String query) {
        this.log = log;
        this.seqs = seqs;
        this.literal = new Search(query);
        this.question = new Question(query);
        this.ranking = new Ranking(question);
    }

    public Page<Search.Hit> best(int limit) {
        if (!question.isEmpty()) {
            boolean whole = rank();
            Page<Search.Hit> page = page(ranking.scored(), limit);
            if (!page.data().isEmpty() || question.hasALongWord()) {
                return new Page<>(page.data(), page.hasMore() || !whole);
            }
        }
        return scanLiterally(limit);
    }

    /** Returns whether it reached the oldest item. */
    private boolean rank() {
        long last = seqs.last();
        while (last != 0 && withinBudget()) {
            long after = Math.max(0, last - STRETCH);
            log.visit(seqs.between(after, last), this::add);
            last = seqs.before(after + 1);
        }
        return last == 0;
    }

    private boolean withinBudget() {
        return rankedBytes < RANKED_BYTES && rankedItems < RANKED_ITEMS && ranking.heldBytes() < HELD_BYTES;
    }

    private void add(Entry entry) {
        Facts facts = entry.facts();
        int length = Math.max(1, Math.min(facts.tokens() - facts.mediaTokens(), entry.bytes() / 2));
        if (recalls(entry) || facts.mediaTokens() > 0) {
            ranking.addText(entry.seq(), Search.readable(passage(entry)), length);
        } else {
            ranking.addJson(entry.seq(), entry.item().json().bytes(), length);
        }
        rankedBytes += entry.bytes();
        rankedItems++;
    }

    /** Items with the exact phrase come first. One whose terms lay only in an id or in ciphertext is left out. */
    private Page<Search.Hit> page(Queue<Ranking.Scored> scored, int limit) {
        List<Search.Hit> exact = new ArrayList<>();
        List<Search.Hit> others = new ArrayList<>();
        long bytes = 0;
        long bytesPastPage = 0;
        while (!scored.isEmpty() && exact.size() <= limit && bytes < PARSED_BYTES && bytesPastPage < PHRASE_BYTES) {
            Ranking.Scored next = scored.remove();
            boolean full = exact.size() + others.size() > limit;
            if (full && !next.complete()) {
                continue;
            }
            Entry entry = log.entry(next.seq());
            bytes += entry.bytes();
            bytesPastPage += full ? entry.bytes() : 0;
            String text = Search.readable(passage(entry));
            OptionalInt phrase = next.complete() ? literal.phraseIn(text) : OptionalInt.empty();
            if (phrase.isPresent()) {
                exact.add(new Search.Hit(next.seq(), Search.excerpt(text, phrase.getAsInt())));
            } else if (!full) {
                ranking.bestPlace(text)
                        .ifPresent(at -> others.add(new Search.Hit(next.seq(), Search.excerpt(text, at))));
            }
        }
        exact.addAll(others);
        return new Page<>(exact.stream().limit(limit).toList(), exact.size() > limit || !scored.isEmpty());
    }

    /** For what is no word, such as an operator or two letters of a name. */
    private Page<Search.Hit> scanLiterally(int limit) {
        List<Search.Match> matches = new ArrayList<>();
        long bytes = 0;
        long seq = seqs.last();
        for (int read = 0; seq != 0 && read < PARSED_ITEMS && bytes < PARSED_BYTES; read++) {
            Entry entry = log.entry(seq);
            literal.match(passage(entry)).ifPresent(matches::add);
            bytes += entry.bytes();
            seq = seqs.before(seq);
        }
        matches.sort(Comparator.comparingDouble(Search.Match::score).reversed());
        return new Page<>(
                matches.stream().limit(limit).map(Search.Match::hit).toList(), seq != 0 || matches.size() > limit);
    }

    private static boolean recalls(Entry entry) {
        for (Call call : entry.facts().calls()) {
            if (RecallTools.includes(call.name())) {
                return true;
            }
        }
        for (String tool : entry.tools()) {
            if (RecallTools.includes(tool)) {
                return true;
            }
        }
        return false;
    }

    /** Without the calls of the recall tools and their results, which repeat the query and the originals. */
    private Passage passage(Entry entry) {
        Passage passage = log.passage(entry);
        return passage.withParts(
                passage.parts().stream().filter(part -> !recalls(entry, part)).toList());
    }

    private static boolean recalls(Entry entry, Part part) {
        if (part instanceof Part.ToolResult result) {
            int index = entry.facts().results().indexOf(result.id());
            return index >= 0
                    && index < entry.tools().size()
                    && RecallTools.includes(entry.tools().get(index));
        }
        return part instanceof Part.ToolCall call && RecallTools.includes(call.name());
    }
}
