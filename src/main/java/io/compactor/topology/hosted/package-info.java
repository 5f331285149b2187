/** What a cluster that others run demands of a client, and which setting to change when it refuses one. */
@Internal
@NullMarked
package io.compactor.topology.hosted;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
