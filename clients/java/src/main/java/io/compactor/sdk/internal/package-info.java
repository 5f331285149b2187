/** How model calls are made to fit, whatever the HTTP client. These types are no API, and change without notice. */
@NullMarked
package io.compactor.sdk.internal;

import org.jspecify.annotations.NullMarked;
