/** Settings and their sources: the YAML file, environment variables, and the binding to records. */
@Internal
@NullMarked
package io.compactor.cli.config;

import io.compactor.Internal;
import org.jspecify.annotations.NullMarked;
