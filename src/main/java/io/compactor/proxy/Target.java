package io.compactor.proxy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.Gateway;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Reply;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a request under {@code /proxy/} asks for.
 *
 * @param upstream empty if the path is not {@code /proxy/NAME/v1/…}
 * @param label tells one client from another, as in {@code NAME~LABEL}
 * @param path what follows {@code /v1/}, as the client encoded it
 * @param hasAnthropicVersion tells the APIs apart on the routes that both have
 */
record Target(String method, String upstream, @Nullable String label, String path, boolean hasAnthropicVersion) {
    private static final Pattern SHAPE = Pattern.compile("/proxy/([^/~]+)(?:~(\\w{1,32}))?/v1(?:/(.*))?");
    private static final Map<String, Format> COMPACTED = Map.of(
            "POST messages",
            Format.anthropic(),
            "POST chat/completions",
            Format.chat(),
            "POST responses",
            Format.responses());
    private static final Set<String> ALSO_WITH_OUR_KEY =
            Set.of("POST messages/count_tokens", "POST responses/input_tokens", "GET models");

    /** Matches a segment that some server would take for the parent directory. */
    private static final Pattern STEP_UP = Pattern.compile("(?:^|[/\\\\])\\.\\.(?:$|[/\\\\;?#\\x00-\\x20])");

    private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");
    private static final int MOST_DECODINGS = 4;

    static Target of(HttpServletRequest request) {
        Matcher parts = SHAPE.matcher(request.getRequestURI());
        boolean fits = parts.matches();
        return new Target(
                request.getMethod(),
                fits ? parts.group(1) : "",
                fits ? parts.group(2) : null,
                fits ? Objects.requireNonNullElse(parts.group(3), "") : "",
                request.getHeader("anthropic-version") != null);
    }

    /** Empty unless requests to this route are compacted. */
    Optional<Format> format() {
        return Optional.ofNullable(COMPACTED.get(method + " " + path));
    }

    boolean mayUseOurKey() {
        return format().isPresent() || ALSO_WITH_OUR_KEY.contains(method + " " + path);
    }

    boolean writes() {
        return !method.equals("GET") && !method.equals("HEAD");
    }

    /** Servers differ in how often they decode a path, so every reading of it must stay inside. */
    boolean mayLeaveBaseUrl() {
        String reading = path;
        for (int round = 0; round < MOST_DECODINGS && !STEP_UP.matcher(reading).find(); round++) {
            reading = ESCAPE.matcher(reading)
                    .replaceAll(escape ->
                            Matcher.quoteReplacement(Character.toString(HexFormat.fromHexDigits(escape.group(1)))));
        }
        return STEP_UP.matcher(reading).find() || ESCAPE.matcher(reading).find();
    }

    boolean isAnthropic() {
        return format().map(Format.anthropic()::equals).orElse(hasAnthropicVersion || path.startsWith("messages"));
    }

    /** An error of our own, in the shape of the API that was called. */
    Reply reply(ApiError error) {
        return error.reply(
                isAnthropic() ? (status, code, message) -> anthropicError(status, message) : Gateway::errorBody);
    }

    private static byte[] anthropicError(int status, String message) {
        String type = switch (status) {
            case 401 -> "authentication_error";
            case 403 -> "permission_error";
            case 404 -> "not_found_error";
            case 413 -> "request_too_large";
            case 429 -> "rate_limit_error";
            case 408, 504 -> "timeout_error";
            case 503 -> "overloaded_error";
            default -> status >= 500 ? "api_error" : "invalid_request_error";
        };
        ObjectNode body = Json.object().put("type", "error");
        body.putObject("error").put("type", type).put("message", message);
        return Json.bytes(body);
    }
}
