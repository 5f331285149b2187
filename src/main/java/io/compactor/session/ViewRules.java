package io.compactor.session;

import io.compactor.records.Policy;
import io.compactor.session.store.proto.StoredViewRules;

/**
 * How a generation shows its items. They are fixed when it starts, so that no upgrade changes a prefix that an agent
 * has in its prompt cache.
 *
 * @param edition of the repairs that a view makes; it rises with each release that changes one
 */
record ViewRules(int edition, boolean keepsStaleThinking) {
    static final int LATEST_EDITION = 2;

    /** The rules of a generation that starts now. */
    static ViewRules of(Policy policy) {
        return new ViewRules(LATEST_EDITION, policy.keepsStaleThinking());
    }

    static ViewRules of(StoredViewRules stored) {
        if (stored.getEdition() > LATEST_EDITION) {
            throw new NewerFormatException("a view of edition " + stored.getEdition());
        }
        return new ViewRules(stored.getEdition(), stored.getKeepsStaleThinking());
    }

    StoredViewRules stored() {
        return StoredViewRules.newBuilder()
                .setEdition(edition)
                .setKeepsStaleThinking(keepsStaleThinking)
                .build();
    }
}
