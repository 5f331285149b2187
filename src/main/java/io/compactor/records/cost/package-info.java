/** Prices, the settings that decide what a session spends, and the account of what it has saved. */
@NullMarked
package io.compactor.records.cost;

import org.jspecify.annotations.NullMarked;
