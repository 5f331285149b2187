/** What a whole history and its conversation say to each other: hashes, the question, the answer, and the event. */
@NullMarked
package io.compactor.session.match;

import org.jspecify.annotations.NullMarked;
