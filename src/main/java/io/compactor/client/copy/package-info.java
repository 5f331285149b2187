/** Forks and imports, driven from any instance: lines are read a page at a time, converted if asked, and sent in parts. */
@NullMarked
package io.compactor.client.copy;

import org.jspecify.annotations.NullMarked;
