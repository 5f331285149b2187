/** The working state that code carries past a cut: the user's standing rules and answers, and the agent's plan. */
@Internal
@NullMarked
package io.compactor.summary.state;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
