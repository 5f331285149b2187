/** The benchmark behind {@code bench/run}: a driver, and a process each for the broker and for every contender. */
package io.compactor.bench;
