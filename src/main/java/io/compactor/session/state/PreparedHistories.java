package io.compactor.session.state;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import io.compactor.Internal;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Histories that another thread has worked out before a command needs them, each under all that it depends on. A command
 * that finds none works out the same. Thread-safe.
 */
@Internal
public final class PreparedHistories {
    /** Nothing is ever added to this one. */
    public static final PreparedHistories NONE = new PreparedHistories();

    private final Cache<Object, History> histories = Caffeine.newBuilder()
            .initialCapacity(4_096)
            .maximumWeight(Runtime.getRuntime().maxMemory() / 32)
            .weigher((Object inputs, History history) ->
                    2_000 + 2 * history.stored().getSerializedSize())
            .expireAfterWrite(Duration.ofMinutes(10))
            .scheduler(Scheduler.systemScheduler())
            .build();

    public void add(Object inputs, Supplier<History> work) {
        histories.asMap().computeIfAbsent(inputs, absent -> work.get());
    }

    /** Waits for an {@link #add} of the same inputs that is under way. */
    public History take(Object inputs, Supplier<History> work) {
        AtomicReference<@Nullable History> found = new AtomicReference<>();
        histories.asMap().compute(inputs, (same, prepared) -> {
            found.set(prepared);
            return null;
        });
        return Objects.requireNonNullElseGet(found.get(), work);
    }
}
