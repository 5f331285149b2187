package io.compactor.gateway.wire;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.Json;
import org.jspecify.annotations.Nullable;

/** An answer other than success, in OpenAI's form. Its message holds no transcript text. */
@Internal
public final class OpenAiError extends RuntimeException {
    private static final long serialVersionUID = 1;

    public final int status;
    public final String code;
    public final String reason;

    /** Whether SDKs should be told not to retry, which by the status alone they would. */
    public final boolean lasting;

    private final @Nullable String param;

    public OpenAiError(int status, String code, @Nullable String param, String reason, boolean lasting) {
        super(reason, null, false, false);
        this.status = status;
        this.code = code;
        this.param = param;
        this.reason = reason;
        this.lasting = lasting;
    }

    public static OpenAiError invalid(String code, @Nullable String param, String reason) {
        return new OpenAiError(400, code, param, reason, false);
    }

    public static OpenAiError missing(String param) {
        return invalid("missing_required_parameter", param, "Missing required parameter: '" + param + "'.");
    }

    static OpenAiError wrongType(String param, String expected) {
        return invalid("invalid_type", param, "Invalid type for '" + param + "': expected " + expected + ".");
    }

    public static OpenAiError upstream(String reason) {
        return new OpenAiError(502, "upstream_error", null, reason, false);
    }

    public static OpenAiError notConfigured(String reason) {
        return new OpenAiError(501, "not_configured", null, reason, true);
    }

    public byte[] body() {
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
