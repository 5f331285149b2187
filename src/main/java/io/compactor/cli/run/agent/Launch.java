package io.compactor.cli.run.agent;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The changes to a command that point it at the proxy.
 *
 * @param inserted arguments that go right after the program
 * @param removed the positions of the user's arguments that {@code inserted} replaces; the program is at 0
 */
public record Launch(Map<String, String> variables, List<String> inserted, Set<Integer> removed) {
    Launch(Map<String, String> variables) {
        this(variables, List.of(), Set.of());
    }

    /** With one more variable, if it has a value. */
    Launch with(String name, @Nullable String value) {
        Map<String, String> more = new HashMap<>(variables);
        if (value != null) {
            more.put(name, value);
        }
        return new Launch(more, inserted, removed);
    }
}
