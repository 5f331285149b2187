/** Reads that answer callers: contexts and pages. */
@NullMarked
package io.compactor.session.query;

import org.jspecify.annotations.NullMarked;
