package io.compactor.cli;

import io.compactor.gateway.CostRecords;
import io.compactor.gateway.Gateway;
import io.compactor.http.Route;
import io.compactor.provider.Summarizers;
import io.compactor.session.Sessions;
import io.javalin.http.HandlerType;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The OpenAI-compatible routes of an instance that holds sessions. */
final class GatewayRoutes implements AutoCloseable {
    private final Configuration configuration;
    private final MeterRegistry registry;
    private final CostRecords costs;
    private final Gateway gateway;
    private @Nullable Summarizers summarizers;

    /** {@code summarizers} is null in an instance without a worker. */
    GatewayRoutes(
            Configuration configuration, Sessions sessions, @Nullable Summarizers summarizers, MeterRegistry registry) {
        this.configuration = configuration;
        this.registry = registry;
        this.summarizers = summarizers;
        this.costs = new CostRecords(configuration.pipeline());
        this.gateway = new Gateway(
                configuration.gateway(),
                configuration.sessions(),
                sessions,
                this::summarizers,
                costs::write,
                !configuration.http().tokens().isEmpty(),
                configuration.environment(),
                registry);
    }

    List<Route> routes() {
        int maxBytes = configuration.gateway().maxRequestBytes();
        Route.Handler create = (http, caller, body) -> gateway.create(http, caller, body, Route.bodyRelease(http));
        return List.of(
                new Route(HandlerType.POST, "/v1/responses/compact", maxBytes, gateway::compact, Gateway::errorBody),
                new Route(HandlerType.POST, "/v1/responses", maxBytes, create, Gateway::errorBody));
    }

    /** Made at first use, so that a processor needs the summarizers' keys only if these routes are used. */
    private synchronized Summarizers summarizers() {
        if (summarizers == null) {
            summarizers = new Summarizers(
                    configuration.summarizers(), configuration.tenants(), configuration.environment(), registry);
        }
        return summarizers;
    }

    @Override
    public void close() {
        gateway.close();
        costs.close();
    }
}
