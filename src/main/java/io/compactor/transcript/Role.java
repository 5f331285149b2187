package io.compactor.transcript;

/** What an item is for, whatever its format calls it. The order is stored: add new roles at the end. */
public enum Role {
    /** A system or developer message. */
    INSTRUCTION,
    /** A standing setting that is no message. It is kept like an instruction. */
    SETTING,
    /** A user message. In Anthropic's format it may also carry results. */
    USER,
    /** All or part of one model response. */
    MODEL,
    /** Nothing but results of calls. */
    RESULT,
    /** Holds a compaction that a provider wrote. */
    COMPACTION,
    /** A type that we don't know. It travels with the group that it arrives in. */
    OTHER;

    public boolean instructs() {
        return this == INSTRUCTION || this == SETTING;
    }

    public boolean byModel() {
        return this == MODEL || this == COMPACTION;
    }
}
