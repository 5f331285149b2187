/** Ranks texts for a question in one pass over their bytes, with no index. */
@Internal
@NullMarked
package io.compactor.summary.search;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
