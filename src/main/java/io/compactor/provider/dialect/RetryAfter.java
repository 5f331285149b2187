package io.compactor.provider.dialect;

import java.net.http.HttpHeaders;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A provider's hint of how long to wait, in milliseconds. */
final class RetryAfter {
    private static final long LONGEST = Duration.ofHours(1).toMillis();
    private static final Pattern NUMBER = Pattern.compile("\\d{1,20}(?:\\.\\d{1,20})?");
    private static final Pattern IN_WORDS = Pattern.compile(
            "(?:try again in|retry after) (?:(\\d{1,4})h)?(?:(\\d{1,4})m(?!s))?(?:(" + NUMBER + ") ?(ms|s))?",
            Pattern.CASE_INSENSITIVE);
    /** HTTP's date format, and the two obsolete ones that a recipient must accept. */
    private static final List<DateTimeFormatter> DATES = List.of(
            DateTimeFormatter.RFC_1123_DATE_TIME,
            DateTimeFormatter.ofPattern("EEEE, dd-MMM-yy HH:mm:ss 'GMT'", Locale.US)
                    .withZone(ZoneOffset.UTC),
            DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss yyyy", Locale.US).withZone(ZoneOffset.UTC));

    private RetryAfter() {}

    static Optional<Long> of(HttpHeaders headers, String message) {
        return headers.firstValue("retry-after-ms")
                .flatMap(value -> number(value, 1))
                .or(() -> headers.firstValue("retry-after")
                        .flatMap(value -> number(value, 1_000).or(() -> until(value, headers))))
                .or(() -> inWords(message))
                .map(millis -> Math.max(0, Math.min(LONGEST, millis)));
    }

    private static Optional<Long> number(String value, int millisEach) {
        return NUMBER.matcher(value).matches()
                ? Optional.of((long) Math.ceil(Double.parseDouble(value) * millisEach))
                : Optional.empty();
    }

    /** The wait counts from the server's own date if it gives one, since its clock may differ from ours. */
    private static Optional<Long> until(String value, HttpHeaders headers) {
        Instant now = headers.firstValue("date").flatMap(RetryAfter::date).orElseGet(Instant::now);
        return date(value).map(then -> Duration.between(now, then).toMillis());
    }

    private static Optional<Instant> date(String value) {
        return DATES.stream().flatMap(format -> date(value, format).stream()).findFirst();
    }

    private static Optional<Instant> date(String value, DateTimeFormatter format) {
        try {
            return Optional.of(ZonedDateTime.parse(value, format).toInstant());
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    private static Optional<Long> inWords(String message) {
        Matcher found = IN_WORDS.matcher(message);
        if (!found.find()) {
            return Optional.empty();
        }
        int[] units = {3_600_000, 60_000, "ms".equalsIgnoreCase(found.group(4)) ? 1 : 1_000};
        long millis = 0;
        for (int i = 0; i < units.length; i++) {
            String term = found.group(i + 1);
            millis +=
                    term == null ? 0 : Math.min(LONGEST, number(term, units[i]).orElseThrow());
        }
        return millis > 0 ? Optional.of(millis) : Optional.empty();
    }
}
