/**
 * What travels on the topics: events, requests, results, contexts and rejections, with the policy and the limits.
 */
@NullMarked
package io.compactor.records;

import org.jspecify.annotations.NullMarked;
