package io.compactor.sdk;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.sdk.internal.Json;
import java.util.Map;

/** How a fork differs from its session. */
public final class ForkOptions {
    final ObjectNode fields = Json.object();

    /** An id of your own, which makes the call safe to repeat after this process has ended too. */
    public ForkOptions eventId(String eventId) {
        return with("event_id", eventId);
    }

    /** The seq of its last item. */
    public ForkOptions at(long at) {
        return with("at", at);
    }

    /** The format to convert it to. */
    public ForkOptions format(Format format) {
        return with("format", format.toString());
    }

    /** The model that it is for. */
    public ForkOptions model(String model) {
        return with("model", model);
    }

    /** Fields of the policy to change. */
    public ForkOptions policy(Map<String, ?> policy) {
        return with("policy", policy);
    }

    private ForkOptions with(String name, Object value) {
        fields.set(name, Json.of(value));
        return this;
    }
}
