package io.compactor.sdk.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The many ways in which providers say that a prompt is too long. */
final class Overflows {
    private static final Pattern LIMIT = Pattern.compile(
            "(?:maximum (?:context|prompt) length is |configured limit of |model token limit: |too large for model with "
                    + "|input length should be \\[1, ?|(?:available context size|tokens allowed|model's context length) \\("
                    + "|too long: \\d+ tokens > |context limit: \\d+ \\+ \\d+ > "
                    + "|exceeds the limit of (?=\\d{4,12}\\b(?! ?(?!tokens)[a-z])))(\\d{1,9})\\b",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern USED = Pattern.compile(
            "(?:too long: |context limit: |resulted in |you requested (?:about )?(?=\\d+ tokens)|request contains "
                    + "|(?:request|input|token count) \\(|token count of |\\(requested: )(\\d{1,9})\\b",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern FOR_OUTPUT =
            Pattern.compile("(\\d{1,9}) in the (?:completion|output)", Pattern.CASE_INSENSITIVE);
    private static final Pattern TOO_LONG = Pattern.compile(
            "exceeds the context window|maximum context length|ContextWindowExceeded|(?:prompt|input) (?:is )?too long"
                    + "|reduce the length of the messages|greater than the context length|exceeds the available context size"
                    + "|request too large for|range of input length|context window exceeds",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern PER_PERIOD =
            Pattern.compile("\\bper (?:min|hour|day)|\\bTP[MD]\\b|rate.?limit", Pattern.CASE_INSENSITIVE);
    private static final Pattern IN_BYTES = Pattern.compile("\\bbytes\\b|\\d ?[KMG]i?B\\b", Pattern.CASE_INSENSITIVE);
    private static final Set<String> WINDOW_CODES = Set.of("context_length_exceeded", "exceed_context_size_error");
    private static final Set<String> OTHER_CODES =
            Set.of("429", "rate_limit_exceeded", "rate_limit_error", "slow_down", "string_above_max_length");
    private static final Set<Integer> OTHER_STATUSES = Set.of(401, 402, 403, 429);
    private static final int MESSAGE_CHARS = 4_000;

    private Overflows() {}

    /** The error that a document or an event holds, if any. */
    static Optional<JsonNode> errorIn(JsonNode said) {
        boolean isFlat = said.path("type").asText().equals("error")
                || said.path("object").asText().equals("error");
        return Stream.of("/error", "/response/error", "/choices/0/error")
                .map(said::at)
                .filter(Json::isGiven)
                .findFirst()
                .or(() -> isFlat ? Optional.of(said) : Optional.empty());
    }

    static String messageOf(JsonNode error) {
        String whole = error.isTextual()
                ? error.asText()
                : error.path("message").asText(error.path("detail").asText());
        return whole.substring(0, Math.min(whole.length(), MESSAGE_CHARS));
    }

    static boolean saysNothing(JsonNode choice) {
        return choice.path(choice.has("delta") ? "delta" : "message").properties().stream()
                .noneMatch(field -> !field.getKey().equals("role") && Json.isGiven(field.getValue()));
    }

    /** The {@code overflow} to report for an answer, which is JSON or else text. Empty if it is about something else. */
    static Optional<JsonNode> in(int status, JsonNode answer) {
        JsonNode said = answer.isArray() ? answer.path(0) : answer;
        JsonNode choice = said.at("/choices/0");
        if (choice.path("finish_reason").asText().equals("model_context_window_exceeded") && saysNothing(choice)) {
            return Optional.of(Json.object().put("cause", "tokens"));
        }
        if (OTHER_STATUSES.contains(status) || (status < 400 && errorIn(said).isEmpty())) {
            return Optional.empty();
        }
        JsonNode error = errorIn(said).orElse(said);
        String message = messageOf(error);
        List<String> codes =
                List.of(error.path("code").asText(), error.path("type").asText());
        if (!Collections.disjoint(codes, OTHER_CODES)
                || PER_PERIOD.matcher(message).find()) {
            return Optional.empty();
        }
        boolean stated =
                TOO_LONG.matcher(message).find() || LIMIT.matcher(message).find();
        if (!Collections.disjoint(codes, WINDOW_CODES)
                || (stated && !IN_BYTES.matcher(message).find())) {
            return Optional.of(ofTokens(error, message));
        }
        // Cerebras refuses a long prompt with a 400 that has no body.
        boolean isWordless = status == 400 && "".equals(said.textValue());
        return stated || status == 413 || codes.contains("request_too_large") || isWordless
                ? Optional.of(Json.object().put("cause", "bytes"))
                : Optional.empty();
    }

    private static JsonNode ofTokens(JsonNode error, String message) {
        long limit = error.path("n_ctx").asLong(number(LIMIT, message));
        long tokens = error.path("n_prompt_tokens")
                .asLong(limit == 0 ? 0 : number(USED, message) - number(FOR_OUTPUT, message));
        ObjectNode overflow = Json.object().put("cause", "tokens");
        if (limit > 0) {
            overflow.put("limit", limit);
        }
        return tokens > 0 ? overflow.put("tokens", tokens) : overflow;
    }

    private static long number(Pattern pattern, String message) {
        Matcher found = pattern.matcher(message);
        return found.find() ? Long.parseLong(found.group(1)) : 0;
    }
}
