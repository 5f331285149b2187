/**
 * Reads recorded agent logs as the events that their platforms would have published. {@link
 * io.compactor.logs.LogFile} tells the kinds apart by content, and each platform's quirks live in its own reader.
 */
@NullMarked
package io.compactor.logs;

import org.jspecify.annotations.NullMarked;
