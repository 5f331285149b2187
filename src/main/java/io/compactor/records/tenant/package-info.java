/** The limits that keep one tenant from spending or starving the rest. */
@Internal
@NullMarked
package io.compactor.records.tenant;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
