/** Each partition's RocksDB as the state machine's store, and the erasure of what was deleted. */
@Internal
@NullMarked
package io.compactor.topology.store;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
