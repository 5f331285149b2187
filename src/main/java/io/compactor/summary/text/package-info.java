/** Reads plain text: finds the names and the secrets in it, folds it for a search, and shortens it to a line. */
@Internal
@NullMarked
package io.compactor.summary.text;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
