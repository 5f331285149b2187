/** The ways to a session: on this instance, over HTTP, and at whichever instance of a cluster owns it. */
@NullMarked
package io.compactor.client;

import org.jspecify.annotations.NullMarked;
