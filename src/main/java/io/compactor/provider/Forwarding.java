package io.compactor.provider;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import java.net.URI;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What may pass between a client and the provider that its request is sent on to. */
@Internal
public final class Forwarding {
    public static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    /** The headers in which clients send an API key. */
    public static final List<String> CREDENTIALS = List.of("Authorization", "x-api-key", "api-key");

    private static final Pattern LOCAL = Pattern.compile(
            "(?i)connection|keep-alive|te|trailer|transfer-encoding|upgrade|http2-settings|expect|host|date|server|alt-svc"
                    + "|content-length|accept-encoding|(set-)?cookie|strict-transport-security|forwarded"
                    + "|(proxy|compactor|x-forwarded|access-control)-.*");

    /** Clients send these unescaped and servers take them, but a {@link URI} does not. */
    private static final Pattern NOT_IN_A_QUERY = Pattern.compile("[|{}^`\"<>\\\\]|%(?!\\p{XDigit}{2})");

    private Forwarding() {}

    /** Whether a header concerns one connection or one site, and so passes in neither direction. */
    public static boolean isLocal(String header) {
        return LOCAL.matcher(header).matches();
    }

    public static boolean isCredential(String header) {
        return CREDENTIALS.stream().anyMatch(header::equalsIgnoreCase);
    }

    /** The headers of a provider's answer that its client gets. */
    public static Map<String, List<String>> answerHeaders(HttpHeaders given) {
        Map<String, List<String>> headers = new LinkedHashMap<>(given.map());
        headers.keySet().removeIf(Forwarding::isLocal);
        return headers;
    }

    /** A header's value without the word {@code Bearer}. */
    public static String secretIn(String value) {
        return (value.regionMatches(true, 0, "Bearer ", 0, 7) ? value.substring(7) : value).strip();
    }

    public static void setKey(HttpRequest.Builder request, String header, String key) {
        request.setHeader(header, header.equalsIgnoreCase("Authorization") ? "Bearer " + key : key);
    }

    /** Takes the path and the query as the client encoded them. Throws {@link IllegalArgumentException}. */
    public static URI target(URI baseUrl, String path, @Nullable String clientQuery) {
        String query = Stream.of(baseUrl.getRawQuery(), clientQuery)
                .filter(part -> part != null && !part.isEmpty())
                .collect(Collectors.joining("&"));
        return URI.create(baseUrl.getScheme() + "://" + baseUrl.getRawAuthority()
                + baseUrl.getRawPath().replaceFirst("/+$", "") + "/" + path
                + (query.isEmpty() ? "" : "?" + escaped(query)));
    }

    private static String escaped(String query) {
        return NOT_IN_A_QUERY
                .matcher(query)
                .replaceAll(found -> "%"
                        + HexFormat.ofDelimiter("%")
                                .withUpperCase()
                                .formatHex(found.group().getBytes(UTF_8)));
    }
}
