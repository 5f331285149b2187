package io.compactor.topology.internals;

import org.apache.kafka.common.errors.InvalidTxnStateException;

/**
 * Around a broker's restart, a commit can be refused in ways that Streams takes for fatal. The transaction is whole or
 * absent, as after a crash, so a new thread can go on from whatever is committed.
 */
public final class CommitFailures {
    /** The producer has no type for an answer that it does not expect, such as UNKNOWN_SERVER_ERROR. */
    private static final String UNEXPECTED_ANSWER = "Unhandled error in EndTxnResponse";

    private CommitFailures() {}

    public static boolean isTransient(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof InvalidTxnStateException
                    || String.valueOf(cause.getMessage()).startsWith(UNEXPECTED_ANSWER)) {
                return true;
            }
        }
        return false;
    }
}
