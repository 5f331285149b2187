/** All that rests on how Kafka works inside. Check each class when you upgrade Kafka. */
@Internal
@NullMarked
package io.compactor.topology.internals;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
