/** Runs the session state machine on Kafka Streams: the topics, the store, and the way from a session to its owner. */
@NullMarked
package io.compactor.topology;

import org.jspecify.annotations.NullMarked;
