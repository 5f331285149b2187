/** Tries a model as the summarizer: plants facts and rules in a made-up conversation, and counts what survives. */
@Internal
@NullMarked
package io.compactor.logs.trial;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
