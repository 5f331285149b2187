package io.compactor.sdk;

import java.util.Locale;

/** The API whose messages a session holds: OpenAI's Chat Completions or Responses, or Anthropic's Messages. */
public enum Format {
    CHAT,
    RESPONSES,
    ANTHROPIC;

    /** The name on the wire. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
