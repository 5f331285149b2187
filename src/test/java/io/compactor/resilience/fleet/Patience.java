package io.compactor.resilience.fleet;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.awaitility.core.ConditionFactory;

/** Waits that are long enough for a machine that is busy with other things. */
public final class Patience {
    public static final Duration LIMIT = Duration.ofMinutes(4);

    private Patience() {}

    /** {@code check} ends the wait by throwing. Any other exception only means "not yet". */
    public static ConditionFactory waitFor(String what, Runnable check) {
        return await(what)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .atMost(LIMIT)
                .ignoreExceptionsMatching(failure -> !(failure instanceof IllegalStateException))
                .failFast(() -> {
                    check.run();
                    return false;
                });
    }
}
