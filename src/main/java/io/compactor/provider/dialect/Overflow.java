package io.compactor.provider.dialect;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.records.Failure;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The many ways in which servers say that an input is too long, and by how much. */
public final class Overflow {
    private static final String USED = "(?<used>\\d{1,12})";
    private static final String LIMIT = "(?<limit>\\d{1,12})";
    private static final List<Pattern> WITH_FIGURES = Stream.of(
                    "prompt is too long: " + USED + " tokens > " + LIMIT,
                    "exceed context limit: " + USED + " \\+ (?<out>\\d{1,12}) > " + LIMIT,
                    "(?:maximum context length is|configured limit of) " + LIMIT + " tokens\\.\\s+(?:However, )?"
                            + "(?:your messages resulted in|you requested(?: about)?) " + USED + " tokens",
                    "request \\(" + USED + " tokens\\) exceeds the available context size \\(" + LIMIT,
                    "input token count \\(" + USED + "\\) exceeds the maximum number of tokens allowed \\(" + LIMIT,
                    "maximum prompt length is " + LIMIT + " but the request contains " + USED,
                    "input \\(" + USED + " tokens\\) is longer than the model's context length \\(" + LIMIT,
                    "token count of " + USED + " exceeds the limit of " + LIMIT,
                    "exceeded model token limit: " + LIMIT + " \\(requested: " + USED,
                    // A 429 that no wait can cure: the one request is above the limit for a whole minute.
                    "request too large for .{0,200}? Limit " + LIMIT + ", Requested " + USED)
            .map(regex -> Pattern.compile(regex, Pattern.CASE_INSENSITIVE))
            .toList();
    private static final Pattern WITHOUT_FIGURES = Pattern.compile(
            "exceeds the context window|maximum context length|ContextWindowExceeded|(?:prompt|input) (?:is )?too long"
                    + "|reduce the length of the messages|greater than the context length"
                    + "|exceeds the available context size|request too large for"
                    + "|range of input length|context window exceeds",
            Pattern.CASE_INSENSITIVE);
    /** No model server has a default window so small that it would cut a prompt to less than this. */
    private static final int SMALLEST_CUT = 1_000;

    private static final Pattern LIMIT_ALONE = Pattern.compile(
            "(?:maximum (?:context|prompt) length is |configured limit of |model token limit: |input length should be \\[1, ?"
                    + "|too large for model with |exceeds the limit of (?=\\d{4,12}\\b(?! ?(?!tokens)[a-z])))" + LIMIT,
            Pattern.CASE_INSENSITIVE);

    private static final Pattern OUTPUT_SHARE = Pattern.compile("(\\d{1,12}) in the (?:completion|output)");

    /**
     * What a server said of an overflow.
     *
     * @param limit its window
     * @param used its count of the prompt, without the room that was asked for the answer
     * @param ofWindow false if the request had too many bytes, or the server gave no cause
     */
    @Internal
    public record Figures(@Nullable Long limit, @Nullable Long used, boolean ofWindow) {
        /** A refusal that shows nothing of the model's window. */
        public static final Figures TOO_LARGE = new Figures(null, null, false);

        public Figures(@Nullable Long limit, @Nullable Long used) {
            this(limit, used, true);
        }
    }

    private Overflow() {}

    static Figures figures(JsonNode error, String message) {
        long window = error.path("n_ctx").asLong();
        long counted = error.path("n_prompt_tokens").asLong();
        if (window > 0 && counted > 0) {
            return new Figures(window, counted);
        }
        for (Pattern pattern : WITH_FIGURES) {
            Matcher found = pattern.matcher(message);
            if (found.find()) {
                Matcher output = OUTPUT_SHARE.matcher(message);
                long used = Long.parseLong(found.group("used")) - (output.find() ? Long.parseLong(output.group(1)) : 0);
                return new Figures(Long.valueOf(found.group("limit")), used > 0 ? used : null);
            }
        }
        Matcher alone = LIMIT_ALONE.matcher(message);
        return new Figures(alone.find() ? Long.valueOf(alone.group("limit")) : null, null);
    }

    static boolean isStatedIn(String message) {
        return WITHOUT_FIGURES.matcher(message).find()
                || LIMIT_ALONE.matcher(message).find()
                || gap(message) != null;
    }

    static @Nullable Long gap(JsonNode error, String message) {
        long window = error.path("n_ctx").asLong();
        long counted = error.path("n_prompt_tokens").asLong() - window;
        return window > 0 && counted > 0 ? Long.valueOf(counted) : gap(message);
    }

    private static @Nullable Long gap(String message) {
        for (Pattern pattern : WITH_FIGURES) {
            Matcher found = pattern.matcher(message);
            if (found.find()) {
                long output = pattern.pattern().contains("<out>") ? Long.parseLong(found.group("out")) : 0;
                long gap = Long.parseLong(found.group("used")) + output - Long.parseLong(found.group("limit"));
                return gap > 0 ? gap : null;
            }
        }
        return null;
    }

    /**
     * Detects a server, such as Ollama, that drops what does not fit and reports no error. Either it counted under half
     * of what was sent, which no tokenizer explains, or its count is too low and just fills a usual window.
     */
    public static Optional<Failure> silentTruncation(long sent, long counted) {
        long window = Long.highestOneBit(counted + 8);
        // Tokenizers differ by up to a third, so a count that is merely near a window's size proves nothing by itself.
        boolean tooFew = window - counted <= 1 ? counted < sent : counted < sent * 2 / 3;
        boolean fillsAWindow = counted <= window && window >= 2_048 && tooFew;
        if (counted < SMALLEST_CUT || (counted >= sent / 2 && !fillsAWindow)) {
            return Optional.empty();
        }
        String message = "the server read " + counted + " of about " + sent + " tokens, so it truncated the prompt; "
                + "raise its window (OLLAMA_CONTEXT_LENGTH) or lower the summarizer's context_window";
        return Optional.of(new Failure(Failure.Type.OVERFLOW, message, null, sent - counted));
    }
}
