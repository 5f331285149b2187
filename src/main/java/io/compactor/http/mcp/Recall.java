package io.compactor.http.mcp;

import io.compactor.Internal;
import io.compactor.session.SessionQuery;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The one conversation that an MCP endpoint reads. */
@Internal
@FunctionalInterface
public interface Recall {
    /** The answer is empty if the session does not exist. */
    CompletableFuture<? extends Optional<?>> read(SessionQuery<?> query);
}
