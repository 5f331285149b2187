package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.records.Policy;
import io.compactor.session.NewerFormatException;
import io.compactor.session.store.proto.StoredViewRules;
import io.compactor.transcript.Format;
import org.jspecify.annotations.Nullable;

/**
 * How a generation shows its items. They are fixed when it starts, so that no upgrade changes a prefix that an agent
 * has in its prompt cache.
 *
 * @param edition of the repairs that a view makes; it rises with each release that changes one
 */
@Internal
public record ViewRules(int edition, boolean keepsStaleThinking, boolean alternateRoles) {
    static final int LATEST_EDITION = 2;

    /** The rules of a generation that starts now. */
    public static ViewRules of(Format format, Policy policy, @Nullable String model) {
        boolean keeps = policy.keepsStaleThinking() || !format.bindsThinking(model);
        return new ViewRules(LATEST_EDITION, keeps, policy.alternateRoles());
    }

    public static ViewRules of(Header header) {
        return of(header.format(), header.policy(), header.model());
    }

    public static ViewRules of(StoredViewRules stored) {
        if (stored.getEdition() > LATEST_EDITION) {
            throw new NewerFormatException("a view of edition " + stored.getEdition());
        }
        return new ViewRules(stored.getEdition(), stored.getKeepsStaleThinking(), stored.getAlternateRoles());
    }

    public StoredViewRules stored() {
        return StoredViewRules.newBuilder()
                .setEdition(edition)
                .setKeepsStaleThinking(keepsStaleThinking)
                .setAlternateRoles(alternateRoles)
                .build();
    }
}
