/** Context Compactor. The packages below import one way, from {@code cli} down to {@code transcript}. */
package io.compactor;
