package io.compactor.http.server;

import io.compactor.Internal;
import io.compactor.records.Refusal;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps web pages away from a service that has no tokens. A page of another site gives itself away by its {@code
 * Origin}, and one that has pointed its own domain at this machine by its {@code Host}. Other clients send no origin.
 */
@Internal
public final class BrowserGuard {
    /** Addresses, and names that nobody can register in the public DNS. */
    private static final Pattern PRIVATE =
            Pattern.compile("[0-9.]+|\\[[0-9a-f:.]+]|[^.]+|.+\\.(?:localhost|internal|svc|cluster\\.local)");

    private static final Pattern PORT = Pattern.compile("\\.?(?::\\d*)?$");
    private static final Set<String> OWN_SITE = Set.of("same-origin", "none");

    private final Set<String> allowedHosts;

    public BrowserGuard(List<String> allowedHosts) {
        this.allowedHosts = allowedHosts.stream().map(BrowserGuard::nameOf).collect(Collectors.toSet());
    }

    /** Takes the headers {@code Host}, {@code Origin} and {@code Sec-Fetch-Site}. Throws {@link ApiError}. */
    void check(@Nullable String host, @Nullable String origin, @Nullable String site) {
        if (host != null && !allows(nameOf(host))) {
            throw new ApiError(
                    ApiError.Code.FORBIDDEN,
                    "the host " + Refusal.quoted(nameOf(host))
                            + " is not in http.allowed_hosts, and the service has no tokens");
        }
        boolean ownOrigin = origin == null
                || origin.equalsIgnoreCase("http://" + host)
                || origin.equalsIgnoreCase("https://" + host);
        if (!ownOrigin || (site != null && !OWN_SITE.contains(site))) {
            throw new ApiError(ApiError.Code.FORBIDDEN, "a page of another origin may not call this service");
        }
    }

    private boolean allows(String name) {
        return allowedHosts.contains(name)
                || allowedHosts.contains("*")
                || PRIVATE.matcher(name).matches();
    }

    private static String nameOf(String host) {
        return PORT.matcher(host.toLowerCase(Locale.ROOT)).replaceFirst("");
    }
}
