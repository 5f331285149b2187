/** Runs the session state machine on Kafka Streams: the topics, the processors and their wiring. */
@NullMarked
package io.compactor.topology;

import org.jspecify.annotations.NullMarked;
