/** Where each agent would send its requests, and how to send them elsewhere for one run without editing a file. */
@Internal
@NullMarked
package io.compactor.cli.run.agent;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
