package io.compactor.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import java.net.URLEncoder;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Writes the URLs of the HTTP API. */
@Internal
public final class Urls {
    private Urls() {}

    /** Safe as a path segment and in a query. Dots that stand alone are encoded, so that {@code ..} is no step up. */
    public static String encode(String text) {
        String encoded = URLEncoder.encode(text, UTF_8).replace("+", "%20");
        return encoded.equals(".") || encoded.equals("..") ? encoded.replace(".", "%2E") : encoded;
    }

    public static String ofSession(String id) {
        return "/v1/sessions/" + encode(id);
    }

    /** Takes names and values in turn, and leaves out a null value. The result is empty or starts with {@code ?}. */
    public static String query(@Nullable Object... pairs) {
        StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
        for (int i = 0; i < pairs.length; i += 2) {
            if (pairs[i + 1] != null) {
                query.add(pairs[i] + "=" + encode(String.valueOf(pairs[i + 1])));
            }
        }
        return query.toString();
    }
}
