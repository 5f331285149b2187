package io.compactor.provider;

import static io.compactor.records.SettingChecks.require;

import java.net.URI;
import java.net.URISyntaxException;
import org.jspecify.annotations.Nullable;

/** Reads a {@code base_url} setting. No message here quotes it, since it may hold a secret. */
public final class BaseUrl {
    private static final String EXAMPLE = "such as http://127.0.0.1:8000/v1";
    private static final String EXPECTED = "base_url must be an http or https URL, " + EXAMPLE;

    private BaseUrl() {}

    /** Throws {@link IllegalArgumentException} unless {@code text} is an HTTP URL without credentials. */
    public static URI parse(@Nullable String text) {
        if (text == null) {
            throw new IllegalArgumentException("base_url is required, " + EXAMPLE);
        }
        try {
            URI url = new URI(text.strip());
            require(url.getHost() != null && String.valueOf(url.getScheme()).matches("(?i)https?"), EXPECTED);
            require(url.getPort() <= 0xFFFF, EXPECTED);
            require(url.getUserInfo() == null, "base_url must not hold a password; use api_key_env or api_key_file");
            return url;
        } catch (URISyntaxException quotesTheUrl) {
            throw new IllegalArgumentException(EXPECTED);
        }
    }
}
