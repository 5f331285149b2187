/** Planning: a view and its policy go in, and a {@link io.compactor.session.plan.Plan} comes out. Nothing here writes. */
@NullMarked
package io.compactor.session.plan;

import org.jspecify.annotations.NullMarked;
