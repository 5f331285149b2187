package io.compactor.http.server;

import io.compactor.Internal;
import io.javalin.config.JavalinConfig;
import java.util.concurrent.Executor;

/** Routes of a higher package that need more of the server than a {@link Route} gets. */
@Internal
@FunctionalInterface
public interface Extension {
    void mount(JavalinConfig server, Gate gate, Admission admission, Executor threads);
}
