package io.compactor.sdk;

import io.compactor.sdk.internal.Json;
import io.compactor.sdk.internal.ModelCall;
import io.compactor.sdk.internal.Preparer;
import io.compactor.sdk.internal.Terms;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes model calls fit their window. Give it to an {@link OkHttpInterceptor}, an {@link AnthropicInterceptor} or a
 * {@link LangChain4jHttp}. Immutable and thread-safe.
 */
public final class Wrapper {
    private final Preparer preparer;
    private final Terms terms;

    Wrapper(Preparer preparer, Terms terms) {
        this.preparer = preparer;
        this.terms = terms;
    }

    /** A wrapper with these fields of the policy, such as {@code context_window}, over the service's. */
    public Wrapper withPolicy(Map<String, ?> policy) {
        return new Wrapper(preparer, new Terms(terms.session(), Json.of(policy), terms.metadata()));
    }

    /** A wrapper that labels its sessions with these. */
    public Wrapper withMetadata(Map<String, String> metadata) {
        return new Wrapper(preparer, new Terms(terms.session(), terms.policy(), Json.of(metadata)));
    }

    Optional<ModelCall> callOf(String method, String path, @Nullable String sessionHeader) {
        return ModelCall.of(preparer, terms, method, path, sessionHeader);
    }
}
