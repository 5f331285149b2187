package io.compactor.session.copy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.session.StoreReader;
import io.compactor.session.state.Header;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredOrigin;
import io.compactor.transcript.Json;
import java.util.Optional;

/** The fork or the import that made a session. It does not name the parent, which may be deleted. */
@Internal
public final class Origin {
    private Origin() {}

    public static byte[] key(String sessionId, Header header) {
        return Keys.owned(Keys.ORIGIN, Keys.owner(sessionId, header.setup().getIncarnation()));
    }

    public static Optional<StoredOrigin> stored(StoreReader store, String sessionId, Header header) {
        return Optional.ofNullable(store.get(key(sessionId, header))).map(Stored.ORIGIN::read);
    }

    public static ObjectNode describe(StoredOrigin stored) {
        return Json.object()
                .put("event_id", stored.hasEventId() ? stored.getEventId() : null)
                .put("request_hash", stored.getRequestHash())
                .set("dropped", Json.tree(stored.getDropped().toByteArray()));
    }
}
