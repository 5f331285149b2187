package io.compactor.summary.calls;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A call's arguments with their JSON escapes undone: each plain value under its nearest key, in order. */
public record Arguments(List<Value> values) {
    private static final Set<String> COMMAND_KEYS = Set.of("command", "commands", "cmd");
    private static final Pattern COMMAND_IN_SCRIPT = Pattern.compile("\\b(?:cmd|command)\"?: ?([\"'`])");

    /** Free-text arguments are one value with an empty key. */
    public record Value(String key, String text) {}

    public static Arguments of(String arguments) {
        List<Value> values = new ArrayList<>();
        if (arguments.stripLeading().startsWith("{")) {
            Json.objectIn(arguments)
                    .ifPresentOrElse(tree -> collect("", tree, values), () -> values.add(new Value("", arguments)));
        } else {
            values.add(new Value("", arguments));
        }
        return new Arguments(values);
    }

    private static void collect(String key, JsonNode node, List<Value> values) {
        if (node.isArray()) {
            node.forEach(element -> collect(key, element, values));
        } else if (node.isObject()) {
            node.forEachEntry((name, value) -> collect(name, value, values));
        } else if (!node.isNull()) {
            values.add(new Value(key, node.asText()));
        }
    }

    /** The shell commands among the values, also those that a script in free text hands to a tool. */
    public List<String> commands() {
        List<String> words = new ArrayList<>();
        List<String> commands = new ArrayList<>();
        for (Value value : values) {
            if (value.key().isEmpty()) {
                addLiterals(value.text(), commands);
            } else if (COMMAND_KEYS.contains(value.key())) {
                (value.key().equals("commands") ? commands : words).add(value.text());
            }
        }
        boolean viaShell =
                words.size() == 3 && words.get(0).endsWith("sh") && words.get(1).endsWith("c");
        if (!words.isEmpty()) {
            commands.add(viaShell ? words.get(2) : String.join(" ", words));
        }
        return commands;
    }

    private static void addLiterals(String script, List<String> commands) {
        Matcher opening = COMMAND_IN_SCRIPT.matcher(script);
        int at = 0;
        while (at < script.length() && opening.find(at)) {
            char quote = opening.group(1).charAt(0);
            StringBuilder literal = new StringBuilder();
            for (at = opening.end(); at < script.length() && script.charAt(at) != quote; at++) {
                char c = script.charAt(at);
                if (c == '\\' && at + 1 < script.length()) {
                    c = script.charAt(++at) == 'n' ? '\n' : script.charAt(at);
                }
                literal.append(c);
            }
            commands.add(literal.toString());
        }
    }

    /** One {@code key: value} a line. */
    public String text() {
        return values.stream()
                .map(value -> value.key().isEmpty() ? value.text() : value.key() + ": " + value.text())
                .collect(Collectors.joining("\n"));
    }
}
