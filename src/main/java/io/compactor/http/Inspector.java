package io.compactor.http;

import io.compactor.http.server.ApiError;
import io.compactor.http.server.Reply;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The inspector's static files. They hold no data and need no token; the page gets all that it shows from the API. */
final class Inspector {
    static final String PAGE = "index.html";

    private static final Pattern NAME = Pattern.compile("(?:session/)?[a-z]+\\.(html|js|css|svg)");
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");
    /** Trusted Types with no policy make the browser refuse every way of turning a string into markup. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'; trusted-types 'none'";

    private Inspector() {}

    static Reply file(String name) throws IOException {
        Matcher known = NAME.matcher(name);
        try (InputStream file = known.matches() ? Inspector.class.getResourceAsStream("/inspector/" + name) : null) {
            if (file == null) {
                return new ApiError(ApiError.Code.NOT_FOUND, "the inspector has no such file").reply();
            }
            return new Reply(
                    200,
                    file.readAllBytes(),
                    Map.of(
                            "Content-Type",
                            TYPES.get(known.group(1)) + "; charset=utf-8",
                            "Content-Security-Policy",
                            POLICY,
                            "Referrer-Policy",
                            "same-origin"));
        }
    }
}
