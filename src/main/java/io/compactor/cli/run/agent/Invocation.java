package io.compactor.cli.run.agent;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A command as the user gave it, with the variables and the working directory that it gets. */
public record Invocation(List<String> command, Map<String, String> environment, Path directory) {
    /** One use of an option, and the positions that it takes in the command. */
    record Flag(String value, Set<Integer> positions) {}

    /** An empty variable counts as unset. */
    public Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
    }

    /** The directory that a variable names, or else the given one under the user's home. */
    public Path directory(String variable, String underHome) {
        return variable(variable)
                .map(directory::resolve)
                .orElseGet(() -> Path.of(variable("HOME").orElse(System.getProperty("user.home")))
                        .resolve(underHome));
    }

    /** Each use of an option that takes a value, in order: {@code --name V}, {@code --name=V} or {@code -nV}. */
    List<Flag> flags(String... names) {
        List<Flag> found = new ArrayList<>();
        for (int at = 1; at < command.size() && !command.get(at).equals("--"); at++) {
            String word = command.get(at);
            for (String name : names) {
                if (word.equals(name) && at + 1 < command.size()) {
                    found.add(new Flag(command.get(at + 1), Set.of(at, at + 1)));
                } else if (word.startsWith(name + "=")) {
                    found.add(new Flag(word.substring(name.length() + 1), Set.of(at)));
                } else if (name.length() == 2 && word.length() > 2 && word.startsWith(name)) {
                    found.add(new Flag(word.substring(2), Set.of(at)));
                }
            }
        }
        return found;
    }

    /** The value of an option's last use. */
    Optional<String> flag(String... names) {
        return flags(names).stream().map(Flag::value).reduce((earlier, later) -> later);
    }

    @Override
    public String toString() {
        return command.get(0);
    }
}
