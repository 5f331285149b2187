package io.compactor.provider.dialect;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.records.Failure;
import java.net.http.HttpHeaders;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Turns any server's error into a failure: by code and status first, by wording last. Providers echo keys and input in
 * their messages, so a failure's message is built from our own words and from identifiers alone.
 */
public final class Errors {
    private static final Map<Failure.Type, Set<String>> CODES = Map.of(
            Failure.Type.OVERFLOW,
            Set.of(
                    "context_length_exceeded",
                    "exceed_context_size_error",
                    "request_too_large",
                    "string_above_max_length"),
            Failure.Type.QUOTA,
            Set.of(
                    "insufficient_quota",
                    "credit_balance_exhausted",
                    "organization_spend_limit_exceeded",
                    "project_spend_limit_exceeded",
                    "organization_usage_limit_exceeded",
                    "enforced_spend_limit_reached",
                    "contract_spend_limit_reached",
                    "billing_hard_limit_reached",
                    "billing_error"),
            Failure.Type.REFUSED,
            Set.of("content_filter", "content_policy_violation", "invalid_prompt", "bio_policy", "cyber_policy"),
            Failure.Type.RATE_LIMITED,
            Set.of("rate_limit_exceeded", "slow_down", "rate_limit_error"),
            Failure.Type.AUTH,
            Set.of("invalid_api_key", "authentication_error", "permission_error"),
            Failure.Type.TIMEOUT,
            Set.of("timeout_error"),
            Failure.Type.INVALID_REQUEST,
            Set.of("invalid_request_error", "not_found_error", "model_not_found", "unsupported_parameter"));
    private static final Set<String> WRONG_SETTINGS = Set.of(
            "not_found_error", "model_not_found", "unsupported_parameter", "unsupported_value", "unknown_parameter");
    /** Anthropic reports an empty balance, and a limit that the customer set, as plain invalid requests. */
    private static final Pattern OUT_OF_MONEY =
            Pattern.compile("credit balance is too low|specified (?:workspace )?API usage limits");

    /** OpenRouter's moderation answers 403, with no code of its own. */
    private static final Pattern FLAGGED = Pattern.compile("(?i)(?:input|prompt|content) (?:was|has been) flagged");

    private static final Pattern PER_PERIOD = Pattern.compile("(?i)\\bper (?:min|hour|day)|\\bTP[MD]\\b|rate.?limit");

    private static final Pattern IN_BYTES = Pattern.compile("(?i)\\bbytes\\b|\\d ?[KMG]i?B\\b");

    private static final Pattern STALE_THINKING = Pattern.compile(
            "(?i)signature.{0,40}thinking|thinking.{0,80}(?:signature|bound to a different|cannot be modified)");

    private static final Pattern IDENTIFIER = Pattern.compile("[a-z]{1,20}(?:_[a-z]{1,20}){1,5}");
    private static final Pattern REQUEST_ID = Pattern.compile("req_\\w{8,48}|[0-9a-f-]{32,36}");
    private static final int MESSAGE_CHARS = 4_000;

    private Errors() {}

    /** The error that a body or an event of a successful response holds, if it holds one. */
    public static Optional<JsonNode> inside(JsonNode document) {
        return Stream.of(
                        document.path("error"),
                        document.path("response").path("error"),
                        document.path("choices").path(0).path("error"))
                .filter(error -> error.isTextual() ? !error.asText().isEmpty() : !error.isEmpty())
                .findFirst()
                .or(() -> Optional.of(document)
                        .filter(flat -> flat.path("type").asText("").equals("error")
                                || flat.path("object").asText("").equals("error")));
    }

    /** {@code body} is an error object, a document that holds one, or plain text. */
    public static Failure classify(int status, HttpHeaders headers, JsonNode body, String key) {
        JsonNode error = errorOf(body);
        String message = message(error);
        List<String> codes = codes(error);
        // Inside a successful response, compatible servers put the real status in a numeric code.
        int stated = error.path("code").asInt();
        int effective = status < 300 && stated >= 400 && stated < 600 ? stated : status;
        Failure.Type type = withRetryAdvice(headers, type(effective, codes, message));

        StringBuilder text =
                new StringBuilder(meaning(type, effective)).append(" (HTTP ").append(status);
        safeToQuote(codes.stream(), IDENTIFIER, key)
                .ifPresent(code -> text.append(", ").append(code));
        safeToQuote(Stream.of(error.path("param").asText("")), IDENTIFIER, key)
                .ifPresent(param -> text.append(", parameter ").append(param));
        safeToQuote(
                        Stream.of("x-request-id", "request-id").flatMap(name -> headers.firstValue(name).stream()),
                        REQUEST_ID,
                        key)
                .ifPresent(id -> text.append(", request ").append(id));
        return new Failure(
                type,
                text.append(')').toString(),
                type == Failure.Type.OVERFLOW
                        ? null
                        : RetryAfter.of(headers, message).orElse(null),
                type == Failure.Type.OVERFLOW ? Overflow.gap(error, message) : null,
                mayBeInput(type, effective, codes) ? true : null);
    }

    /** Empty unless the error says that the prompt is too long for the model. A limit per minute or per field does not. */
    @Internal
    public static Optional<Overflow.Figures> overflow(int status, JsonNode body) {
        JsonNode error = errorOf(body);
        String message = message(error);
        List<String> codes = codes(error);
        boolean rateLimit = status == 429
                || error.path("code").asInt() == 429
                || has(codes, Failure.Type.RATE_LIMITED)
                || PER_PERIOD.matcher(message).find();
        boolean oneField = codes.contains("string_above_max_length");
        if (rateLimit || oneField || type(status, codes, message) != Failure.Type.OVERFLOW) {
            return Optional.empty();
        }
        // A 413 or `request_too_large` is about bytes, unless the server also speaks of its window.
        boolean ofWindow = has(
                        codes.stream()
                                .filter(code -> !code.equals("request_too_large"))
                                .toList(),
                        Failure.Type.OVERFLOW)
                || (Overflow.isStatedIn(message) && !IN_BYTES.matcher(message).find());
        return Optional.of(ofWindow ? Overflow.figures(error, message) : Overflow.Figures.TOO_LARGE);
    }

    /** Whether the error says that a thinking block of the request is not valid where it stands. */
    @Internal
    public static boolean refusesThinking(JsonNode body) {
        return STALE_THINKING.matcher(message(errorOf(body))).find();
    }

    /** Whether a chat template, such as Gemma's or Mistral's, refuses two messages in a row from one side. */
    @Internal
    public static boolean refusesRepeatedRoles(JsonNode body) {
        return message(errorOf(body)).contains("roles must alternate");
    }

    private static JsonNode errorOf(JsonNode body) {
        JsonNode first = body.isArray() ? body.path(0) : body;
        return inside(first).orElse(first);
    }

    private static List<String> codes(JsonNode error) {
        return Stream.of(error.path("details").path("error_code"), error.path("code"), error.path("type"))
                .map(code -> code.asText(""))
                .toList();
    }

    /** No list of wordings is complete, so a bad request may be about its input unless its code names a setting. */
    private static boolean mayBeInput(Failure.Type type, int status, List<String> codes) {
        boolean badRequest = status == 400 || status == 422 || status == 451 || status < 300;
        return type == Failure.Type.REFUSED
                || (type == Failure.Type.INVALID_REQUEST
                        && badRequest
                        && codes.stream().noneMatch(WRONG_SETTINGS::contains));
    }

    private static String message(JsonNode error) {
        JsonNode said = error.isTextual() ? error : error.has("message") ? error.path("message") : error.path("detail");
        String text = said.isContainerNode() ? said.toString() : said.asText("");
        return text.substring(0, Math.min(text.length(), MESSAGE_CHARS));
    }

    private static Failure.Type type(int status, List<String> codes, String message) {
        if (status == 402 || has(codes, Failure.Type.QUOTA)) {
            return Failure.Type.QUOTA;
        }
        if (has(codes, Failure.Type.REFUSED)
                || (status == 403 && FLAGGED.matcher(message).find())) {
            return Failure.Type.REFUSED;
        }
        if (status == 401 || status == 403) {
            return Failure.Type.AUTH;
        }
        if (status == 413 || has(codes, Failure.Type.OVERFLOW) || Overflow.isStatedIn(message)) {
            return Failure.Type.OVERFLOW;
        }
        if (status == 429 || has(codes, Failure.Type.RATE_LIMITED)) {
            return Failure.Type.RATE_LIMITED;
        }
        if (status == 408 || status == 504 || has(codes, Failure.Type.TIMEOUT)) {
            return Failure.Type.TIMEOUT;
        }
        if (status == 409 || status >= 500) {
            return Failure.Type.UNAVAILABLE;
        }
        if (has(codes, Failure.Type.AUTH)) {
            return Failure.Type.AUTH;
        }
        if (OUT_OF_MONEY.matcher(message).find()) {
            return Failure.Type.QUOTA;
        }
        return status >= 300 || has(codes, Failure.Type.INVALID_REQUEST)
                ? Failure.Type.INVALID_REQUEST
                : Failure.Type.UNAVAILABLE;
    }

    private static boolean has(List<String> codes, Failure.Type type) {
        return codes.stream().anyMatch(CODES.getOrDefault(type, Set.of())::contains);
    }

    /** {@code x-should-retry} overrides what the status implies, as it does in the providers' own clients. */
    private static Failure.Type withRetryAdvice(HttpHeaders headers, Failure.Type type) {
        String advice = headers.firstValue("x-should-retry").orElse("");
        if (advice.equals("false") && type.remedy() == Failure.Remedy.BACK_OFF) {
            return type == Failure.Type.RATE_LIMITED ? Failure.Type.QUOTA : Failure.Type.INVALID_REQUEST;
        }
        return advice.equals("true") && (type == Failure.Type.INVALID_REQUEST || type == Failure.Type.AUTH)
                ? Failure.Type.UNAVAILABLE
                : type;
    }

    private static Optional<String> safeToQuote(Stream<String> values, Pattern shape, String key) {
        return values.filter(value -> shape.matcher(value).matches())
                .filter(value -> key.isEmpty() || !(value.contains(key) || key.contains(value)))
                .findFirst();
    }

    private static String meaning(Failure.Type type, int status) {
        if (status >= 300 && status < 400) {
            return "the server redirects, which is never followed; set base_url to the final address";
        }
        return switch (type) {
            case OVERFLOW -> "the input is too long for the model";
            case QUOTA -> "the account is out of quota or credit";
            case AUTH -> "the provider refused the key";
            case REFUSED -> "the provider's content filter refused the input";
            case RATE_LIMITED -> "the provider's rate limit is reached";
            case TIMEOUT -> "the provider timed out";
            case INVALID_REQUEST ->
                status == 404
                        ? "no such model or path; check base_url, api and model"
                        : "the provider refused the request";
            default -> "the provider failed or is overloaded";
        };
    }
}
