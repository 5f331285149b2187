/** The way from a session to the instance that owns it, and the callers who wait for its commits. */
@Internal
@NullMarked
package io.compactor.topology.routing;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
