package io.compactor.provider;

import io.compactor.records.Named;
import io.compactor.transcript.Format;

/** The values of a summarizer's {@code api}. */
public enum Api implements Named {
    CHAT,
    RESPONSES,
    ANTHROPIC,
    /** OpenAI's {@code /responses/compact}. */
    RESPONSES_COMPACT,
    /** A streamed OpenAI response that ends its input with a {@code compaction_trigger}. */
    RESPONSES_TRIGGER,
    /** Anthropic's on-demand compaction. */
    ANTHROPIC_COMPACT;

    /** The format of the items that this API takes. */
    Format format() {
        return switch (this) {
            case CHAT -> Format.chat();
            case RESPONSES, RESPONSES_COMPACT, RESPONSES_TRIGGER -> Format.responses();
            case ANTHROPIC, ANTHROPIC_COMPACT -> Format.anthropic();
        };
    }

    boolean isProviderSide() {
        return this == RESPONSES_COMPACT || this == RESPONSES_TRIGGER || this == ANTHROPIC_COMPACT;
    }

    boolean isAnthropic() {
        return this == ANTHROPIC || this == ANTHROPIC_COMPACT;
    }
}
