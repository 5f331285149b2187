package io.compactor.transcript.convert;

import java.util.List;

/** What one item says. The role is {@code system}, {@code developer}, {@code assistant}, or {@code user}, which holds results too. */
record Message(String role, List<Block> blocks) {
    static final String USER = "user";
    static final String ASSISTANT = "assistant";
    static final Message NOTHING = new Message(USER, List.of());

    boolean instructs() {
        return !role.equals(USER) && !role.equals(ASSISTANT);
    }

    boolean hasResults() {
        return blocks.stream().anyMatch(Block.Result.class::isInstance);
    }

    /** Its blocks that are no results. */
    List<Block> said() {
        return blocks.stream().filter(block -> !(block instanceof Block.Result)).toList();
    }
}
