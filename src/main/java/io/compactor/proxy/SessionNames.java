package io.compactor.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.history.Prepared;
import io.compactor.history.Terms;
import io.compactor.http.PercentEncoding;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Keyring;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.records.Urls;
import io.compactor.session.Caller;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the session that a request names. Methods throw {@link Refusal} or {@link ApiError} for a name that is not allowed. */
final class SessionNames {
    static final String HEADER = "Compactor-Session";

    /** Codex's sub-agents start with their parent's history, so the {@code session-id} that they share comes first. */
    private static final List<String> CLIENT_HEADERS =
            List.of("x-opencode-session-id", "session-id", "session_id", "thread-id", "x-session-id");

    private static final Pattern PLAIN = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._:@-]{0,63}");

    private SessionNames() {}

    /** Null if no header names a session. */
    static @Nullable String inHeaders(Function<String, @Nullable String> headers, Caller caller) {
        Function<String, Optional<String>> header =
                name -> Optional.ofNullable(headers.apply(name)).filter(value -> !value.isBlank());
        Optional<String> ours = header.apply(HEADER);
        if (ours.isPresent()) {
            // The server reads a header's bytes as Latin-1.
            String sent = new String(ours.get().getBytes(ISO_8859_1), UTF_8);
            return owned(
                    PercentEncoding.decode(sent)
                            .orElseThrow(() -> new Refusal(
                                    Refusal.Code.INVALID_SESSION_ID, HEADER + " is not percent-encoded UTF-8")),
                    caller);
        }
        String agent = header.apply("x-claude-code-agent-id")
                .map(id -> "/" + plain(id))
                .orElse("");
        return header.apply("x-claude-code-session-id")
                .map(id -> plain(id) + agent)
                .or(() -> CLIENT_HEADERS.stream()
                        .map(header)
                        .flatMap(Optional::stream)
                        .findFirst()
                        .map(SessionNames::plain))
                .map(id -> caller.prefix() + Terms.CLIENTS + id)
                .orElse(null);
    }

    /** The header of an answer, if there is a session to name. */
    static Map<String, String> header(Prepared prepared) {
        String id = prepared.sessionId();
        return id == null ? Map.of() : Map.of(HEADER, Urls.encode(id));
    }

    static String owned(String id, Caller caller) {
        if (!caller.owns(SessionIds.checked(id))) {
            throw new ApiError(
                    ApiError.Code.FORBIDDEN,
                    "the token reaches only sessions whose id starts with " + Refusal.quoted(caller.prefix()));
        }
        if (SessionIds.isReserved(id)) {
            throw new Refusal(
                    Refusal.Code.INVALID_SESSION_ID,
                    "a session id may not hold " + Refusal.quoted(SessionIds.RESERVED));
        }
        return id;
    }

    /** A client does not know our rules for ids, so an id that might break them is hashed. */
    private static String plain(String id) {
        return PLAIN.matcher(id).matches() ? id : HexFormat.of().formatHex(Keyring.hash(id), 0, 16);
    }
}
