/**
 * OpenAI's compaction API for any model: {@code /v1/responses/compact}, and {@code /v1/responses} as a gateway to an
 * upstream server. Each request has a thread of its own, which waits only through its {@code Exchange}.
 */
@NullMarked
package io.compactor.gateway;

import org.jspecify.annotations.NullMarked;
