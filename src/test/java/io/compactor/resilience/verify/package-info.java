/** Judges what a run has left, with none of the product's code. */
package io.compactor.resilience.verify;
