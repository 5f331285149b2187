package io.compactor.summary.state;

/**
 * One piece of working state. All of it is stored.
 *
 * @param seq the item that it comes from
 * @param text on one line, and without secrets
 * @param priority among the facts of its kind, higher ones are the last to go
 * @param id what the agent's later calls name a to-do item by; otherwise empty
 * @param status that of a to-do item; otherwise empty
 */
public record Fact(Kind kind, long seq, String text, int priority, String id, String status) {
    /** The order is stored: add new kinds at the end. */
    public enum Kind {
        RULE,
        ANSWER,
        PLAN,
        TODO
    }

    static Fact of(Kind kind, long seq, String text, int priority) {
        return new Fact(kind, seq, text, priority, "", "");
    }

    Fact withText(String other) {
        return new Fact(kind, seq, other, priority, id, status);
    }
}
