/** Reads and repairs the content of items, in the shapes that several formats share or that nobody knows yet. */
@Internal
@NullMarked
package io.compactor.transcript.content;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
