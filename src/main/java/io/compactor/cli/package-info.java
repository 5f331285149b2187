/** The commands, the configuration, the embedded broker, and the one place where the parts are wired together. */
@NullMarked
package io.compactor.cli;

import org.jspecify.annotations.NullMarked;
