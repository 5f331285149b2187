package io.compactor.records;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as people write them: {@code 250ms}, {@code 30s}, {@code 1h30m}, {@code 7d}, or ISO 8601. */
public final class Durations {
    public static final String EXPECTED = "a duration such as 250ms, 30s, 5m, 12h or 7d";

    private static final Pattern TERM = Pattern.compile("\\G(\\d{1,12}(?:\\.\\d{1,6})?) ?(ms|s|m|h|d) ?");
    private static final List<String> UNITS = List.of("d", "h", "m", "s", "ms");
    private static final long[] MILLIS = {86_400_000, 3_600_000, 60_000, 1_000, 1};
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private Durations() {}

    public static Optional<Duration> parse(String text) {
        Optional<Duration> parsed = text.startsWith("P") ? iso(text) : terms(text);
        return parsed.filter(duration -> !duration.isNegative() && duration.compareTo(LONGEST) <= 0);
    }

    private static Optional<Duration> iso(String text) {
        try {
            return Optional.of(Duration.parse(text));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    private static Optional<Duration> terms(String text) {
        Matcher term = TERM.matcher(text);
        double millis = 0;
        int end = 0;
        while (term.find()) {
            long unit = MILLIS[UNITS.indexOf(term.group(2))];
            millis += new BigDecimal(term.group(1))
                    .multiply(BigDecimal.valueOf(unit))
                    .doubleValue();
            end = term.end();
        }
        return end > 0 && end == text.length() ? Optional.of(Duration.ofMillis((long) millis)) : Optional.empty();
    }

    /** In the largest unit that divides it. */
    public static String format(Duration duration) {
        long millis = duration.toMillis();
        int unit = 0;
        while (millis % MILLIS[unit] != 0) {
            unit++;
        }
        return millis / MILLIS[unit] + UNITS.get(unit);
    }
}
