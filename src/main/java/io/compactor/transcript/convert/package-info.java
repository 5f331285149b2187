/** Rewrites a transcript, its system prompt and its tools in another provider's format, and lists what had no counterpart. */
@NullMarked
package io.compactor.transcript.convert;

import org.jspecify.annotations.NullMarked;
