/**
 * What travels on the topics: events, requests, results, contexts and rejections, with the policy, the limits and the
 * checks that settings share.
 */
@NullMarked
package io.compactor.records;

import org.jspecify.annotations.NullMarked;
