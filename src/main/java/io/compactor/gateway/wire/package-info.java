/** What travels in OpenAI's API: requests, items, errors, ids and usage, and our own compaction item. */
@NullMarked
package io.compactor.gateway.wire;

import org.jspecify.annotations.NullMarked;
