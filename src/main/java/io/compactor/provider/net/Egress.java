package io.compactor.provider.net;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.util.Map;

/** The way from this process to a model: the proxy and the certificate authorities that its environment names. */
public final class Egress {
    private final Map<String, String> environment;
    private final ProxyVariables proxies;

    public Egress(Map<String, String> environment) {
        this.environment = environment;
        this.proxies = new ProxyVariables(environment);
    }

    /** Throws {@link IllegalArgumentException} if the proxy for {@code baseUrl} is malformed. */
    public static Egress to(URI baseUrl, Map<String, String> environment) {
        Egress egress = new Egress(environment);
        var unused = egress.proxies.proxyFor(baseUrl);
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

    /** Words to add to a failure to reach {@code target}, which are empty unless a proxy lies between. */
    public String via(URI target) {
        return proxies.proxyFor(target).isPresent() ? " through " + ProxyVariables.variableFor(target) : "";
    }
}
