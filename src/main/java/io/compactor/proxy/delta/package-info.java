/** Lets a turn through {@code /v1/prepare} move only what has changed since the turn before. */
@NullMarked
package io.compactor.proxy.delta;

import org.jspecify.annotations.NullMarked;
