package io.compactor.bench;

import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** The values of one figure, in the order in which they were taken. */
record Samples(List<Double> values) {
    static final Comparator<Samples> BY_MEDIAN = Comparator.comparingDouble(Samples::median);

    static Samples of(double value) {
        return new Samples(List.of(value));
    }

    static Samples of(long count) {
        return of((double) count);
    }

    static <T> Samples of(List<T> repeats, ToDoubleFunction<T> figure) {
        return new Samples(repeats.stream().mapToDouble(figure).boxed().toList());
    }

    /** Repeat by repeat. */
    Samples over(Samples divisors) {
        return new Samples(IntStream.range(0, values.size())
                .mapToObj(i -> values.get(i) / divisors.values.get(i))
                .toList());
    }

    double median() {
        return quantile(0.5);
    }

    /** Interpolates between the two nearest values. */
    double quantile(double share) {
        List<Double> sorted = values.stream().sorted().toList();
        double rank = share * (sorted.size() - 1);
        double below = sorted.get((int) rank);
        return below + (rank - (int) rank) * (sorted.get((int) Math.ceil(rank)) - below);
    }
}
