package io.compactor.bench;

import java.util.DoubleSummaryStatistics;
import java.util.List;

/**
 * What agents waited, from the turns of each. A turn is <em>touched</em> if a summary is out when it ends, or if it sees
 * a new generation. The time waited on compaction is what touched turns took beyond the mean of the others.
 */
record Waits(double onCompactionMillis, double touchedMillis, double inAllMillis, long compactions) {
    static Waits of(List<List<Api.Turn>> agents) {
        DoubleSummaryStatistics touched = new DoubleSummaryStatistics();
        DoubleSummaryStatistics others = new DoubleSummaryStatistics();
        long compactions = 0;
        for (List<Api.Turn> turns : agents) {
            long generation = 0;
            for (Api.Turn turn : turns) {
                boolean renewed = turn.generation() != generation;
                (turn.compacting() || renewed ? touched : others).accept(turn.millis());
                compactions += renewed ? 1 : 0;
                generation = turn.generation();
            }
        }
        return new Waits(
                Math.max(0, touched.getSum() - touched.getCount() * others.getAverage()),
                touched.getSum(),
                touched.getSum() + others.getSum(),
                compactions);
    }
}
