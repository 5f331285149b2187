package io.compactor.session.store;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import io.compactor.Internal;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.session.NewerFormatException;
import io.compactor.transcript.Json;

/**
 * A policy in a session's header: a JSON object of the fields that differ from the built-in defaults. So a new field
 * needs no code here, and a built-in default can change only with a migration.
 */
@Internal
public final class StoredPolicy {
    private static final ObjectNode DEFAULTS = Policy.DEFAULT.given();

    /** Every command and query reads a policy, and most sessions share one of a few. */
    private static final Cache<ByteString, Policy> READ = Caffeine.newBuilder()
            .maximumWeight(1 << 20)
            .weigher((ByteString stored, Policy policy) -> 500 + stored.size())
            .executor(Runnable::run)
            .build();

    private StoredPolicy() {}

    public static Policy read(ByteString stored) {
        try {
            return stored.isEmpty()
                    ? Policy.DEFAULT
                    : READ.get(stored, json -> Policy.read(Json.tree(json.toByteArray())));
        } catch (Refusal unknown) {
            throw new NewerFormatException("a policy in which " + unknown.reason());
        }
    }

    /** Keeps the fields of {@code stored} that this release does not know. */
    public static ByteString write(Policy policy, ByteString stored) {
        ObjectNode fields = stored.isEmpty() ? Json.object() : (ObjectNode) Json.tree(stored.toByteArray());
        return ByteString.copyFrom(Json.bytes(withoutDefaults(fields.setAll(policy.given()))));
    }

    static ObjectNode withoutDefaults(ObjectNode fields) {
        fields.properties().removeIf(field -> field.getValue().equals(DEFAULTS.get(field.getKey())));
        return fields;
    }
}
