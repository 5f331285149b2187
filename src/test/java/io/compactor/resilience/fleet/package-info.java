/** Real processes on loopback, the relays between them, and the ways to ask them. */
package io.compactor.resilience.fleet;
