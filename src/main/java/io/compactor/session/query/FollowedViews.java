package io.compactor.session.query;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import io.compactor.Internal;
import io.compactor.session.state.StoredLog;
import io.compactor.transcript.View;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The views that readers follow by their cursors, without the items that those readers have. With one of these, a read
 * costs as much as what is new; without, the view is built again, and the answer is the same. Thread-safe.
 */
@Internal
public final class FollowedViews {
    private final Cache<Key, Followed> views = Caffeine.newBuilder()
            .maximumWeight(Runtime.getRuntime().maxMemory() / 32)
            .weigher((Key key, Followed followed) -> followed.view.bytesHeld())
            .expireAfterWrite(Duration.ofMinutes(10))
            .scheduler(Scheduler.systemScheduler())
            .build();

    /** A view that has had the session's items up to {@code lastSeq}, and the cursor before those that it holds. */
    record Followed(View view, ContextCursor cursor, long lastSeq) {}

    private record Key(ByteBuffer owner, long generation, boolean foreign, String cursor) {
        Key(StoredLog log, boolean foreign, String cursor) {
            this(ByteBuffer.wrap(log.owner()), log.header().generation().getNumber(), foreign, cursor);
        }
    }

    /** Removes it, since the caller goes on to change it. */
    @Nullable
    Followed take(StoredLog log, boolean foreign, String cursor) {
        return views.asMap().remove(new Key(log, foreign, cursor));
    }

    void keep(StoredLog log, boolean foreign, Followed followed) {
        followed.view.forgetItems();
        views.put(
                new Key(log, foreign, followed.cursor.text()),
                new Followed(
                        followed.view, followed.cursor, log.header().counts().getLastSeq()));
    }
}
