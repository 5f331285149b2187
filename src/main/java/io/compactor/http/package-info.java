/** The HTTP session API: its routes and their answers, and the server that other packages add routes to. */
@NullMarked
package io.compactor.http;

import org.jspecify.annotations.NullMarked;
