/** Threads and futures, where the JDK leaves a gap. It knows nothing of sessions. */
@NullMarked
package io.compactor.concurrent;

import org.jspecify.annotations.NullMarked;
