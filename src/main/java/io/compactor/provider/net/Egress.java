package io.compactor.provider.net;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The way from this process to a model: the proxy and the certificate authorities that its environment names. */
public final class Egress {
    private static final Logger LOG = LoggerFactory.getLogger(Egress.class);

    private final Map<String, String> environment;
    private final ProxyVariables proxies;

    public Egress(Map<String, String> environment) {
        this.environment = environment;
        this.proxies = new ProxyVariables(environment);
    }

    /** Warns if the proxy for {@code baseUrl} cannot be used. Other programs share the variable, so that stops nothing. */
    public static Egress to(URI baseUrl, Map<String, String> environment) {
        Egress egress = new Egress(environment);
        if (egress.proxies.isUnusableFor(baseUrl)) {
            LOG.warn(
                    "HTTPS_PROXY is ignored for {}: it must look like http://[USER:PASSWORD@]HOST:PORT",
                    baseUrl.getHost());
        }
        return egress;
    }

    /** Throws {@link IllegalArgumentException} if {@code ca_file} is unusable. */
    public HttpClient.Builder configure(HttpClient.Builder client) {
        return Authorities.trust(environment, client.proxy(proxies));
    }

    /**
     * Starts a request with the proxy's login, which Java shows to the proxy alone. An {@link java.net.Authenticator}
     * would make Java 17 drop the request's own {@code Authorization}.
     */
    public HttpRequest.Builder request(URI target) {
        HttpRequest.Builder request = HttpRequest.newBuilder(target);
        proxies.loginFor(target).ifPresent(login -> request.header("Proxy-Authorization", login));
        return request;
    }

    /** Words to add to a failure to reach {@code target}, which are empty unless a proxy is named for it. */
    public String via(URI target) {
        return proxies.proxyFor(target).isPresent()
                ? " through HTTPS_PROXY"
                : proxies.isUnusableFor(target) ? " without the unusable HTTPS_PROXY" : "";
    }
}
