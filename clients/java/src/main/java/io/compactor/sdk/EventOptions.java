package io.compactor.sdk;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.sdk.internal.Json;
import java.util.List;
import java.util.Map;

/** What may accompany the items of an event. A value may be a tree, a map, or whatever else Jackson can write. */
public final class EventOptions {
    final ObjectNode fields = Json.object();

    /** An id of your own, which makes the call safe to repeat after this process has ended too. */
    public EventOptions eventId(String eventId) {
        return with("event_id", eventId);
    }

    /** Applies the event only at this {@link Context#version}; 0 only to a new session. */
    public EventOptions ifVersion(long ifVersion) {
        return with("if_version", ifVersion);
    }

    /** The format of a new session. Chat Completions by default. */
    public EventOptions format(Format format) {
        return with("format", format.toString());
    }

    /** The model that the session is for. */
    public EventOptions model(String model) {
        return with("model", model);
    }

    /** The top-level system prompt: a string, or a list of blocks. */
    public EventOptions system(Object system) {
        return with("system", system);
    }

    /** The tools' definitions, which count towards the context. */
    public EventOptions tools(List<?> tools) {
        return with("tools", tools);
    }

    /** Fields of the policy to change. A null value puts one back to its default. */
    public EventOptions policy(Map<String, ?> policy) {
        return with("policy", policy);
    }

    /** Labels to set. A null value removes one. */
    public EventOptions metadata(Map<String, String> metadata) {
        return with("metadata", metadata);
    }

    /** The provider's usage for the call that gave these items. Give its {@link #generation} too. */
    public EventOptions usage(Object usage) {
        return with("usage", usage);
    }

    /** The generation of the context that the usage measured. */
    public EventOptions generation(long generation) {
        return with("generation", generation);
    }

    /** Whether to keep these items verbatim in every context. */
    public EventOptions pin(boolean pin) {
        return with("pin", pin);
    }

    /** For a rewind: whether to keep a summary of the branch that it leaves. */
    public EventOptions summarize(boolean summarize) {
        return with("summarize", summarize);
    }

    private EventOptions with(String name, Object value) {
        fields.set(name, Json.of(value));
        return this;
    }
}
