/** The pipeline's counters and gauges, and the measurement of its input lag. */
@Internal
@NullMarked
package io.compactor.topology.metrics;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
