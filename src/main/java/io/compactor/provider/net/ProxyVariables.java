package io.compactor.provider.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.MalformedURLException;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLDecoder;
import java.net.UnknownHostException;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jetty.util.InetAddressPattern;

/** Chooses a proxy by {@code HTTPS_PROXY} and {@code NO_PROXY}, which Java itself ignores. */
final class ProxyVariables extends ProxySelector {
    private static final String OCTET = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";

    /** Only text of this form is parsed as an address, so that choosing a proxy never asks the DNS. */
    private static final Pattern ADDRESS = Pattern.compile("(" + OCTET + "\\.){3}" + OCTET + "|[0-9a-f]*:[0-9a-f:.]+");

    private final Map<String, String> environment;

    ProxyVariables(Map<String, String> environment) {
        this.environment = environment;
    }

    /** Where the variable does not apply, the JVM's own properties, such as {@code https.proxyHost}, decide. */
    @Override
    public List<Proxy> select(URI target) {
        if (isExempt(target)) {
            return List.of(Proxy.NO_PROXY);
        }
        return proxyFor(target)
                .map(proxy ->
                        InetSocketAddress.createUnresolved(proxy.getHost(), proxy.getPort() < 0 ? 80 : proxy.getPort()))
                .map(address -> List.of(new Proxy(Proxy.Type.HTTP, address)))
                .orElseGet(() -> ProxySelector.getDefault().select(target));
    }

    @Override
    public void connectFailed(URI target, SocketAddress proxy, IOException failure) {}

    /** The value of {@code Proxy-Authorization}, if the proxy's URL has a user. */
    Optional<String> loginFor(URI target) {
        return proxyFor(target)
                .map(URL::getUserInfo)
                .map(user -> URLDecoder.decode(user.replace("+", "%2B"), UTF_8))
                .map(user -> user.contains(":") ? user : user + ":")
                .map(login -> "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
    }

    Optional<URL> proxyFor(URI target) {
        return valueFor(target).flatMap(ProxyVariables::parse);
    }

    /** Whether {@code target} would go through a proxy, but for a value that is malformed or of another scheme. */
    boolean isUnusableFor(URI target) {
        return valueFor(target).isPresent() && proxyFor(target).isEmpty();
    }

    /** A proxy could read a call in plain HTTP, with its key, so only one in HTTPS is sent there. */
    private Optional<String> valueFor(URI target) {
        return variable("HTTPS_PROXY")
                .filter(value -> target.getScheme().equalsIgnoreCase("https") && !isExempt(target));
    }

    /** The name in lower case wins, as it does for curl. */
    private Optional<String> variable(String name) {
        return Stream.of(name.toLowerCase(Locale.ROOT), name)
                .map(spelling -> environment.getOrDefault(spelling, "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    /** {@link URI} checks the syntax, but finds no host in a name with an underscore, as containers have. */
    private static Optional<URL> parse(String value) {
        try {
            return Optional.of(new URI(value.contains("://") ? value : "http://" + value).toURL())
                    .filter(url ->
                            url.getProtocol().equals("http") && !url.getHost().isEmpty() && url.getPort() <= 0xFFFF);
        } catch (URISyntaxException | MalformedURLException unusable) {
            return Optional.empty();
        }
    }

    private boolean isExempt(URI target) {
        String host = bare(target.getHost());
        int usualPort = target.getScheme().equalsIgnoreCase("https") ? 443 : 80;
        String port = ":" + (target.getPort() < 0 ? usualPort : target.getPort());
        return Pattern.compile("[,\\s]+")
                .splitAsStream(
                        "localhost,127.0.0.0/8,[::1]," + variable("NO_PROXY").orElse(""))
                .map(entry -> entry.endsWith(port) && !ADDRESS.matcher(entry).matches()
                        ? entry.substring(0, entry.length() - port.length())
                        : entry)
                .anyMatch(entry -> entry.equals("*") || covers(bare(entry), host));
    }

    private static boolean covers(String entry, String host) {
        if (!ADDRESS.matcher(host).matches()) {
            String domain = entry.replaceFirst("^\\*?\\.", "");
            return host.equals(domain) || host.endsWith("." + domain);
        }
        try {
            return ADDRESS.matcher(entry.replaceFirst("/\\d+$", "")).matches()
                    && InetAddressPattern.from(entry).test(InetAddress.getByName(host));
        } catch (IllegalArgumentException | UnknownHostException malformed) {
            // Other programs share the variable, and may give such an entry a meaning.
            return false;
        }
    }

    private static String bare(String host) {
        return host.toLowerCase(Locale.ROOT).replaceAll("[\\[\\]]|\\.$", "");
    }
}
