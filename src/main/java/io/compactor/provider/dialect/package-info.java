/** What differs between the model APIs: their requests, their answers and their errors. */
@Internal
@NullMarked
package io.compactor.provider.dialect;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
