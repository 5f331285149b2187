package io.compactor.sdk.internal;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/** What a wrapper tells the service with each call. Nobody changes the trees. */
public record Terms(
        @Nullable String session,
        @Nullable JsonNode policy,
        @Nullable JsonNode metadata) {}
