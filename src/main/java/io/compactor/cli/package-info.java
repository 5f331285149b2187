/** The command line, the public types that start a service or a broker, and the wiring of all parts. */
@NullMarked
package io.compactor.cli;

import org.jspecify.annotations.NullMarked;
