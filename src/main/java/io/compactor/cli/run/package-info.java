/** {@code compactor run}: the local service that runs share, and what each run saved. */
@Internal
@NullMarked
package io.compactor.cli.run;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
