/** Turns a request that holds its whole history into one that fits: finds its session, stores what is new, and renders the view from the request's own items. */
@NullMarked
package io.compactor.history;

import org.jspecify.annotations.NullMarked;
