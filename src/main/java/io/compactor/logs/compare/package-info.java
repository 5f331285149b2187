/**
 * Measures policies against each other on recordings: what they cost, and how much of what the agent went on to use
 * they keep. It shares no code with the extraction of references that it judges.
 */
@NullMarked
package io.compactor.logs.compare;

import org.jspecify.annotations.NullMarked;
