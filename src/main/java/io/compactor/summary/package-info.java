/**
 * Ways to say what a span of history held: the summarizer interface, prompts, the digest and references.
 */
@NullMarked
package io.compactor.summary;

import org.jspecify.annotations.NullMarked;
