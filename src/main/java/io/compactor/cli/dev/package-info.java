/** The commands that need no cluster: {@code dev}, {@code replay}, {@code compact} and {@code compare}. */
@Internal
@NullMarked
package io.compactor.cli.dev;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
