/** What an agent's tool calls did: their arguments, the files that they touched, and how they ended. */
@Internal
@NullMarked
package io.compactor.summary.calls;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
