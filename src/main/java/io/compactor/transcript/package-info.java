/**
 * Provider-native items: what they say, what they cost in tokens, how they form groups, and how a list of them
 * becomes a request that its provider accepts. Each provider's quirks live in its {@link
 * io.compactor.transcript.Format}.
 */
@NullMarked
package io.compactor.transcript;

import org.jspecify.annotations.NullMarked;
