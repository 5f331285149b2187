package io.compactor.http;

import io.compactor.http.server.Extension;
import io.compactor.http.server.TenantRates;
import io.compactor.records.Limits;
import io.compactor.records.tenant.Tenants;
import io.compactor.session.Sessions;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One real HTTP server, on a free port of loopback, for each instance of a {@link MemoryCluster}. */
public final class Servers implements AutoCloseable {
    static final Limits LIMITS = new Limits(1 << 20, 100_000, 100, 32);
    static final Health HEALTHY = new Health(() -> true, () -> true);

    public final MemoryCluster cluster;
    final List<HttpApi> apis = new ArrayList<>();

    public Servers(int size) {
        this(size, HttpSettings.DEFAULT, Map.of(), List.of());
    }

    public Servers(int size, HttpSettings settings, Map<String, String> environment, List<Route> routes) {
        this(size, settings, environment, routes, instance -> List.of());
    }

    public Servers(
            int size,
            HttpSettings settings,
            Map<String, String> environment,
            List<Route> routes,
            Function<Sessions, List<Extension>> extensions) {
        cluster = new MemoryCluster(size);
        HttpSettings local = settings.withHost("127.0.0.1").withPort(0);
        for (MemoryCluster.Instance instance : cluster.instances) {
            HttpApi api = HttpApi.start(
                    local,
                    LIMITS,
                    instance,
                    HEALTHY,
                    registry(),
                    environment,
                    routes,
                    extensions.apply(instance),
                    new TenantRates(Tenants.NONE, "", registry(), System::nanoTime));
            instance.address = URI.create("http://127.0.0.1:" + api.port());
            apis.add(api);
        }
    }

    public static PrometheusMeterRegistry registry() {
        return new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    }

    Client client(int instance) {
        return new Client(cluster.instances.get(instance).address);
    }

    @Override
    public void close() {
        apis.forEach(HttpApi::close);
    }
}
