package io.compactor.http;

import io.compactor.Internal;
import io.compactor.http.server.ApiError;
import io.compactor.records.Context;
import io.compactor.records.Named;
import io.compactor.records.Refusal;
import io.compactor.records.Urls;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request's query parameters. Every method throws an {@link ApiError} that names a parameter which is wrong. */
@Internal
public record Query(Map<String, String> values) {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration LONGEST_TIMEOUT = Duration.ofMinutes(5);
    private static final int MOST_ROWS = 1000;
    private static final long HIGHEST_POSITION = 999_999_999_999_999_999L;
    private static final Pattern WHOLE = Pattern.compile("[0-9]{1,18}");
    private static final Pattern SECONDS = Pattern.compile("[0-9]+(?:\\.[0-9]+)?(?:[eE][-+]?[0-9]+)?");

    public static Query parse(@Nullable String raw, List<String> known) {
        Map<String, String> values = new LinkedHashMap<>();
        for (String pair : (raw == null ? "" : raw).replace('+', ' ').split("&", -1)) {
            if (pair.isEmpty()) {
                continue;
            }
            String[] halves = pair.split("=", 2);
            String name = PercentEncoding.decode(halves[0]).orElse(halves[0]);
            if (!known.contains(name)) {
                throw new ApiError(
                        ApiError.Code.UNKNOWN_PARAMETER,
                        Refusal.quoted(name) + " is not a parameter of this route, which takes "
                                + (known.isEmpty() ? "none" : String.join(", ", known)));
            }
            String value = PercentEncoding.decode(halves.length == 2 ? halves[1] : "")
                    .orElseThrow(() -> wrong(name, "percent-encoded UTF-8"));
            if (name.equals("status")) {
                values.merge(name, value, (earlier, later) -> earlier + "," + later);
            } else if (values.put(name, value) != null) {
                throw wrong(name, "given only once");
            }
        }
        return new Query(values);
    }

    static ApiError wrong(String name, String expected) {
        return new ApiError(ApiError.Code.INVALID_PARAMETER, "`" + name + "` must be " + expected);
    }

    private static long whole(String name, String value, long least, long most) {
        long number = WHOLE.matcher(value).matches() ? Long.parseLong(value) : -1;
        if (number < least || number > most) {
            throw wrong(name, "a whole number from " + least + " to " + most);
        }
        return number;
    }

    Optional<String> text(String name, int shortest, int longest) {
        return value(name).map(text -> {
            int length = text.codePointCount(0, text.length());
            if (length < shortest || length > longest) {
                throw wrong(name, shortest + " to " + longest + " characters long");
            }
            return text;
        });
    }

    Optional<String> choice(String name, String... choices) {
        return value(name).map(choice -> {
            if (!List.of(choices).contains(choice)) {
                throw wrong(name, String.join(" or ", choices));
            }
            return choice;
        });
    }

    /** A seq or a generation. */
    @Nullable
    Long position(String name) {
        return value(name).map(value -> whole(name, value, 0, HIGHEST_POSITION)).orElse(null);
    }

    int limit(int otherwise) {
        return value("limit")
                .map(value -> (int) whole("limit", value, 1, MOST_ROWS))
                .orElse(otherwise);
    }

    /** A cursor is not checked, since one that means nothing only brings the whole context. */
    @Nullable
    String since() {
        return values.get("since");
    }

    /** Several are joined by commas, or given one by one. */
    Set<Context.Status> statuses() {
        return value("status").stream()
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .map(name -> Named.find(Context.Status.class, name)
                        .orElseThrow(() -> wrong("status", "one or more of ok, degraded and over_limit")))
                .collect(Collectors.toSet());
    }

    boolean descending() {
        return choice("order", "asc", "desc").orElse("asc").equals("desc");
    }

    boolean allBranches() {
        return choice("branch", "current", "all").orElse("current").equals("all");
    }

    public boolean waitsUntilSettled() {
        return choice("wait", "settled").isPresent();
    }

    public Duration timeout() {
        return value("timeout")
                .map(seconds -> {
                    if (!SECONDS.matcher(seconds).matches()) {
                        throw wrong("timeout", "a number of seconds, such as 30 or 0.5");
                    }
                    return Duration.ofMillis(
                            (long) Math.min(Double.parseDouble(seconds) * 1000, (double) LONGEST_TIMEOUT.toMillis()));
                })
                .orElse(DEFAULT_TIMEOUT);
    }

    /** With its question mark, or empty. */
    String encoded() {
        return Urls.query(values.entrySet().stream()
                .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
                .toArray());
    }

    private Optional<String> value(String name) {
        return Optional.ofNullable(values.get(name));
    }
}
