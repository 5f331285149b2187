package io.compactor.topology;

import io.compactor.Internal;
import org.jspecify.annotations.Nullable;

/** The pipeline cannot start or go on. The message is one line that tells an operator why. */
public final class PipelineException extends RuntimeException {
    private static final long serialVersionUID = 1;

    @Internal
    public PipelineException(String message) {
        super(message);
    }

    PipelineException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** The innermost cause, which is the one that names the trouble. */
    static Throwable rootOf(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return root;
    }
}
