package io.compactor.history;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one request is to be treated.
 *
 * @param tenant the prefix of every session id that the caller may use
 * @param name the conversation's id, with that prefix, if the client gave one
 * @param policy the fields that differ from the service's defaults
 * @param upstream under which name a window is remembered that a refusal has shown; null remembers none
 * @param observe whether to record and plan with the digest, and leave the request as it is
 * @param settle how long to wait for a summary that is under way; null does not wait
 */
@Internal
public record Terms(
        String tenant,
        @Nullable String name,
        ObjectNode policy,
        Map<String, String> metadata,
        @Nullable String upstream,
        boolean observe,
        @Nullable Duration settle) {
    /** What follows the tenant in a name that comes from a client's own header. */
    public static final String CLIENTS = "client/";

    /** A client's own id may serve several agents at once, so it stays with the session that it began. */
    boolean leadsToMainLine() {
        return name != null && !name.startsWith(tenant + CLIENTS);
    }

    Terms withPolicy(ObjectNode other) {
        return new Terms(tenant, name, other, metadata, upstream, observe, settle);
    }

    public Terms withUpstream(String other) {
        return new Terms(tenant, name, policy, metadata, other, observe, settle);
    }
}
