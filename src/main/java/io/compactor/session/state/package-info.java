/** What a session is made of: its header, its log of items and its checkpoints, all as values that do not change. */
@NullMarked
package io.compactor.session.state;

import org.jspecify.annotations.NullMarked;
