/**
 * The HTTP routes for clients that send their whole history: {@code /proxy/NAME/v1/…}, which calls the provider, and
 * {@code /v1/prepare}, which leaves that to its caller.
 */
@NullMarked
package io.compactor.proxy;

import org.jspecify.annotations.NullMarked;
