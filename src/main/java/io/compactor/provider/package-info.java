/**
 * Clients of the model APIs, and the configured summarizers that are built from them. Nothing here retries: every
 * outcome becomes a result, and the session processor decides what follows.
 */
@NullMarked
package io.compactor.provider;

import org.jspecify.annotations.NullMarked;
