/**
 * The state machine of a session, its planner and its view, over an ordered store of bytes. No Kafka, no I/O and no clock.
 */
@NullMarked
package io.compactor.session;

import org.jspecify.annotations.NullMarked;
