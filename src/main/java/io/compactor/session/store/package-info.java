/** Keys, the stored formats, and the sweeps over keys that expire. */
@NullMarked
package io.compactor.session.store;

import org.jspecify.annotations.NullMarked;
