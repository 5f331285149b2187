/** Summary requests: how a span is divided into rounds, when an attempt is sent, and what its result means. */
@NullMarked
package io.compactor.session.rounds;

import org.jspecify.annotations.NullMarked;
