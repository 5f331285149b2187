package io.compactor.transcript.convert;

import io.compactor.Internal;
import java.util.List;
import java.util.stream.Stream;

/** One kind of thing that had no counterpart, with the first items that had it. */
@Internal
public record Dropped(String kind, long count, List<Long> seqs) {
    static final int MOST_KINDS = 32;
    private static final int MOST_SEQS = 20;

    Dropped with(long seq) {
        boolean listed = seq == 0 || seqs.size() == MOST_SEQS || seqs.contains(seq);
        return new Dropped(
                kind,
                count + 1,
                listed ? seqs : Stream.concat(seqs.stream(), Stream.of(seq)).toList());
    }
}
