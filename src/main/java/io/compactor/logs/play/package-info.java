/** Plays recordings as their agents would, in memory or through a running service, and reports what happened. */
@NullMarked
package io.compactor.logs.play;

import org.jspecify.annotations.NullMarked;
