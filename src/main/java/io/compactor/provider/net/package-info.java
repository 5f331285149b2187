/** Closed networks: the proxy that the environment names, certificates, and the authorities that sign them. */
@Internal
@NullMarked
package io.compactor.provider.net;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
