/** What callers use to reach sessions, and the state machine behind them. It knows no Kafka, no I/O and no clock. */
@NullMarked
package io.compactor.session;

import org.jspecify.annotations.NullMarked;
