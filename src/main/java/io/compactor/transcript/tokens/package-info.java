/** The rates behind the token estimate: what text, media and tool definitions cost. */
@Internal
@NullMarked
package io.compactor.transcript.tokens;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
