/** A session as lines of JSON: how an export writes them, and the parts in which an import sends them back. */
@NullMarked
package io.compactor.session.copy;

import org.jspecify.annotations.NullMarked;
