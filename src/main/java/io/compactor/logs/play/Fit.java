package io.compactor.logs.play;

import io.compactor.records.Context;

/** Whether a context can be sent to its model. */
public final class Fit {
    private Fit() {}

    public static boolean holds(Context context) {
        return context.status() != Context.Status.OVER_LIMIT && context.tokens() <= context.limit();
    }

    /** What to tell the user of a context that doesn't fit. */
    public static String complaint(Context context) {
        Context.Problem problem = context.problem();
        return "a context of " + context.tokens() + " tokens does not fit the limit of " + context.limit()
                + (problem == null ? "" : ": " + problem.message());
    }
}
