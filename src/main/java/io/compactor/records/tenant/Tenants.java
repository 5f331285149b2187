package io.compactor.records.tenant;

import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The entries of {@code tenants}, by prefix. */
public record Tenants(Map<String, TenantSettings> byPrefix) {
    public static final Tenants NONE = new Tenants(Map.of());

    /** The longest prefix that a session's id or a token's prefix starts with. The empty one stands for all the rest. */
    public String of(String id) {
        return byPrefix.keySet().stream()
                .filter(id::startsWith)
                .max(Comparator.comparingInt(String::length))
                .orElse("");
    }

    /** All that {@link #of} can return. */
    public Set<String> prefixes() {
        Set<String> all = new HashSet<>(byPrefix.keySet());
        all.add("");
        return all;
    }
}
