package io.compactor.topology.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.session.Sessions;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WaitersTest {
    private static final Duration LONG = Duration.ofMinutes(1);

    @AutoClose
    private final Waiters waiters = new Waiters(2);

    @Test
    void aWaiterLooksAgainOnlyWhenItsOwnSessionIsWoken() {
        AtomicReference<String> state = new AtomicReference<>();
        AtomicInteger looksOfOther = new AtomicInteger();
        CompletableFuture<String> woken = waiters.add("a", () -> Optional.ofNullable(state.get()), LONG);
        CompletableFuture<Integer> other = waiters.add(
                "b", () -> Optional.of(looksOfOther.incrementAndGet()).filter(looks -> looks > 1), LONG);

        state.set("found");
        assertThat(woken).isNotDone();
        waiters.wake("a");

        assertThat(woken).succeedsWithin(LONG).isEqualTo("found");
        assertThat(other).isNotDone();
    }

    @Test
    void aWaitEndsAtItsTimeout() {
        CompletableFuture<String> waiting = waiters.add("a", Optional::empty, Duration.ofMillis(1));
        assertThatThrownBy(waiting::join).hasCauseInstanceOf(TimeoutException.class);
    }

    @Test
    void beyondTheBoundWaitersAreTurnedAwayUntilOneLeaves() {
        CompletableFuture<String> first = waiters.add("a", Optional::empty, LONG);
        CompletableFuture<String> second = waiters.add("a", Optional::empty, LONG);
        assertThatThrownBy(() -> waiters.add("b", Optional::empty, LONG).join())
                .isInstanceOf(Sessions.Unavailable.class)
                .hasMessageContaining("max_waiters");

        first.cancel(false);

        assertThat(waiters.add("b", () -> Optional.of(1), LONG)).isCompletedWithValue(1);
        assertThat(second).isNotDone();
    }

    @Test
    void closingEndsEveryWait() {
        CompletableFuture<String> waiting = waiters.add("a", Optional::empty, LONG);
        waiters.close();
        assertThatThrownBy(waiting::join).hasCauseInstanceOf(Sessions.Unavailable.class);
    }
}
