package io.compactor.cli.run.agent;

import java.util.List;
import java.util.Map;
import java.util.Set;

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
}
