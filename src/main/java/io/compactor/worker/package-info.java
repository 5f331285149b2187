/**
 * The request loop: reads {@code compaction-requests}, tries each request once, and writes {@code compaction-results}.
 */
@NullMarked
package io.compactor.worker;

import org.jspecify.annotations.NullMarked;
