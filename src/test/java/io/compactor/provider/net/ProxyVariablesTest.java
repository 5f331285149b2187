package io.compactor.provider.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProxyVariablesTest {
    private static final URI MODEL = URI.create("https://api.model.test/v1");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            https://api.model.test      | ''                       | true
            https://api.model.test      | *                        | false
            https://api.model.test      | other.test, MODEL.test   | false
            https://api.model.test      | .model.test              | false
            https://api.model.test      | *.model.test             | false
            https://api.model.test      | odel.test                | true
            https://api.model.test      | model.test:443           | false
            https://api.model.test:8443 | model.test:443           | true
            https://api.model.test      | ,,/,:,10.0.0.0/8         | true
            https://192.0.2.7           | 192.0.2.0/24             | false
            https://192.0.2.7           | 192.0.2.7:443            | false
            https://192.0.2.7           | 2.7,192.0.3.0/24,::/999  | true
            https://[2001:db8::1]       | 2001:db8::/32            | false
            https://[2001:db8::1]:8443  | [2001:db8::1]:8443       | false
            https://[2001:db8::1]       | 192.0.2.0/24             | true
            https://localhost:8443      | ''                       | false
            https://127.0.0.2           | ''                       | false
            https://[::1]               | ''                       | false
            http://api.model.test       | ''                       | false
            """)
    void onlyWhatNoProxyAndLoopbackLeaveGoesThroughTheProxy(URI target, String exempt, boolean proxied) {
        var variables = new ProxyVariables(Map.of("HTTPS_PROXY", "proxy.test:3128", "NO_PROXY", exempt));

        assertThat(variables.select(target)).containsExactly(proxied ? proxyAt("proxy.test", 3128) : Proxy.NO_PROXY);
    }

    @Test
    void lowerCaseWinsAndPlainHttpGoesThroughNoProxy() {
        var variables = new ProxyVariables(
                Map.of("https_proxy", "http://a_b.test:1/", "HTTPS_PROXY", "b.test:2", "HTTP_PROXY", "http://c.test"));

        assertThat(variables.select(MODEL)).containsExactly(proxyAt("a_b.test", 1));
        assertThat(variables.select(URI.create("http://model.test"))).containsExactly(Proxy.NO_PROXY);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"socks5://me:hush@p.test", "https://me:hush@p.test", "http://me:hush now@p.test", "p:99999"})
    void aProxyThatCannotBeUsedStopsNothingAndIsNamedInFailures(String proxy) {
        Map<String, String> environment = Map.of("HTTPS_PROXY", proxy);

        assertThat(new ProxyVariables(environment).select(MODEL)).containsExactly(Proxy.NO_PROXY);
        assertThat(Egress.to(MODEL, environment).via(MODEL)).isEqualTo(" without the unusable HTTPS_PROXY");
        URI local = URI.create("https://localhost");
        assertThat(Egress.to(local, environment).via(local)).isEmpty();
    }

    private static Proxy proxyAt(String host, int port) {
        return new Proxy(Proxy.Type.HTTP, InetSocketAddress.createUnresolved(host, port));
    }
}
