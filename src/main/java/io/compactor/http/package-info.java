/**
 * The HTTP session API: who may call it, how much it takes on at once, and how a request reaches the instance that
 * owns its session.
 */
@NullMarked
package io.compactor.http;

import org.jspecify.annotations.NullMarked;
