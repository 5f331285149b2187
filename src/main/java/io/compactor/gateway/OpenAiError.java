package io.compactor.gateway;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import org.jspecify.annotations.Nullable;

/** An answer other than success, in OpenAI's form. Its message holds no transcript text. */
final class OpenAiError extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int status;
    final String code;
    final String reason;

    /** Whether SDKs should be told not to retry, which by the status alone they would. */
    final boolean lasting;

    private final @Nullable String param;

    OpenAiError(int status, String code, @Nullable String param, String reason, boolean lasting) {
        super(reason, null, false, false);
        this.status = status;
        this.code = code;
        this.param = param;
        this.reason = reason;
        this.lasting = lasting;
    }

    static OpenAiError invalid(String code, @Nullable String param, String reason) {
        return new OpenAiError(400, code, param, reason, false);
    }

    static OpenAiError missing(String param) {
        return invalid("missing_required_parameter", param, "Missing required parameter: '" + param + "'.");
    }

    static OpenAiError wrongType(String param, String expected) {
        return invalid("invalid_type", param, "Invalid type for '" + param + "': expected " + expected + ".");
    }

    static OpenAiError upstream(String reason) {
        return new OpenAiError(502, "upstream_error", null, reason, false);
    }

    static OpenAiError notConfigured(String reason) {
        return new OpenAiError(501, "not_configured", null, reason, true);
    }

    byte[] body() {
        ObjectNode body = Json.object();
        body.putObject("error")
                .put("message", reason)
                .put(
                        "type",
                        status >= 500 ? "server_error" : status == 429 ? "rate_limit_error" : "invalid_request_error")
                .put("param", param)
                .put("code", code);
        return Json.bytes(body);
    }
}
