/** Turns one command into writes and outputs. Only {@code Session} changes a header. */
@NullMarked
package io.compactor.session.machine;

import org.jspecify.annotations.NullMarked;
