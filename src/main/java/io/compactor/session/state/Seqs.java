package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.session.store.proto.StoredSeqs;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** An immutable set of seqs, as sorted runs that neither touch nor overlap. 0 stands for no seq. */
@Internal
public record Seqs(List<Run> runs) {
    public static final Seqs NONE = new Seqs(List.of());

    record Run(long first, long last) {}

    public static Seqs of(Collection<Long> seqs) {
        return merged(seqs.stream().map(seq -> new Run(seq, seq)).toList());
    }

    private static Seqs merged(List<Run> runs) {
        List<Run> merged = new ArrayList<>();
        for (Run run :
                runs.stream().sorted(Comparator.comparingLong(Run::first)).toList()) {
            int end = merged.size() - 1;
            if (end >= 0 && run.first <= merged.get(end).last + 1) {
                merged.set(end, new Run(merged.get(end).first, Math.max(merged.get(end).last, run.last)));
            } else if (run.first <= run.last) {
                merged.add(run);
            }
        }
        return new Seqs(merged);
    }

    public boolean isEmpty() {
        return runs.isEmpty();
    }

    public long last() {
        return isEmpty() ? 0 : runs.get(runs.size() - 1).last;
    }

    public boolean contains(long seq) {
        return seq > 0 && after(seq - 1) == seq;
    }

    public boolean meets(Seqs other) {
        return !minus(other).equals(this);
    }

    /** Whether {@code seq} is 0 or a member, and a member follows it. */
    public boolean leadsOnFrom(long seq) {
        return (seq == 0 || contains(seq)) && seq < last();
    }

    /** The lowest member above {@code seq}. */
    public long after(long seq) {
        int index = firstRunEndingAbove(seq);
        return index == runs.size() ? 0 : Math.max(seq + 1, runs.get(index).first);
    }

    /** The highest member below {@code seq}. */
    public long before(long seq) {
        int index = firstRunEndingAbove(seq - 1);
        if (index < runs.size() && runs.get(index).first < seq) {
            return seq - 1;
        }
        return index == 0 ? 0 : runs.get(index - 1).last;
    }

    /** The member that follows {@code from} in the given order, or the first in that order for null. */
    public long step(@Nullable Long from, boolean descending) {
        return descending ? before(from == null ? Long.MAX_VALUE : from) : after(from == null ? 0 : from);
    }

    private int firstRunEndingAbove(long seq) {
        int low = 0;
        int high = runs.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (runs.get(middle).last > seq) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    /** The members above {@code after}, up to and including {@code through}. */
    public Seqs between(long after, long through) {
        return new Seqs(runs.stream()
                .map(run -> new Run(Math.max(run.first, after + 1), Math.min(run.last, through)))
                .filter(run -> run.first <= run.last)
                .toList());
    }

    public Seqs plus(long first, long last) {
        return first > last ? this : plus(new Seqs(List.of(new Run(first, last))));
    }

    public Seqs plus(Seqs other) {
        List<Run> all = new ArrayList<>(runs);
        all.addAll(other.runs);
        return merged(all);
    }

    public Seqs minus(Seqs other) {
        List<Run> left = new ArrayList<>();
        for (Run run : runs) {
            long first = run.first;
            for (int i = other.firstRunEndingAbove(first - 1);
                    i < other.runs.size() && other.runs.get(i).first <= run.last;
                    i++) {
                left.add(new Run(first, other.runs.get(i).first - 1));
                first = other.runs.get(i).last + 1;
            }
            left.add(new Run(first, run.last));
        }
        left.removeIf(run -> run.first > run.last);
        return new Seqs(left);
    }

    public LongStream stream() {
        return runs.stream().flatMapToLong(run -> LongStream.rangeClosed(run.first, run.last));
    }

    public StoredSeqs stored() {
        StoredSeqs.Builder stored = StoredSeqs.newBuilder();
        runs.forEach(run -> stored.addRuns(run.first).addRuns(run.last - run.first));
        return stored.build();
    }

    public static Seqs of(StoredSeqs stored) {
        List<Run> runs = new ArrayList<>();
        for (int i = 0; i < stored.getRunsCount(); i += 2) {
            runs.add(new Run(stored.getRuns(i), stored.getRuns(i) + stored.getRuns(i + 1)));
        }
        return new Seqs(runs);
    }
}
