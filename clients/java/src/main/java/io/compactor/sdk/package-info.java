/** The Java client of Context Compactor. {@link io.compactor.sdk.Compactor} is the place to start. */
@NullMarked
package io.compactor.sdk;

import org.jspecify.annotations.NullMarked;
