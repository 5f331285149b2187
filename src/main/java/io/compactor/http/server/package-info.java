/** What every route shares: tokens, the bounds on requests and bytes, bodies, and errors. */
@NullMarked
package io.compactor.http.server;

import org.jspecify.annotations.NullMarked;
