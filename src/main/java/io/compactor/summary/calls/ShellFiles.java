package io.compactor.summary.calls;

import io.compactor.summary.References.Kind;
import io.compactor.summary.text.FileNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the files that a shell script plainly reads or changes: redirections, and the operands of common commands. */
final class ShellFiles {
    private static final Set<String> READERS = Set.of("cat", "head", "tail", "less", "more", "nl", "bat");
    private static final Set<String> WRITERS = Set.of("tee", "touch", "rm", "mv");
    private static final Set<String> PREFIXES = Set.of("sudo", "git", "then", "do", "else", "{");

    private final String script;
    private final List<FileAccess> found = new ArrayList<>();
    private final List<String> words = new ArrayList<>();
    private @Nullable String endOfHeredoc;
    private int at;

    private ShellFiles(String script) {
        this.script = script;
    }

    static List<FileAccess> in(String script) {
        ShellFiles shell = new ShellFiles(script);
        while (shell.at < script.length()) {
            shell.step();
        }
        shell.endCommand();
        return shell.found;
    }

    private void step() {
        char c = script.charAt(at);
        if (c == '#') {
            at = endOfLine();
        } else if (script.startsWith("<<<", at)) {
            skip("<");
            word();
        } else if (script.startsWith("<<", at)) {
            skip("<-");
            endOfHeredoc = word();
        } else if (c == '>' || c == '<') {
            skip("<>&");
            add(word(), c == '>' ? Kind.FILE_CHANGED : Kind.FILE_READ);
        } else if (";|&()\n".indexOf(c) >= 0) {
            at++;
            endCommand();
            if (c == '\n') {
                skipHeredoc();
            }
        } else if (Character.isWhitespace(c)) {
            at++;
        } else {
            String word = word();
            boolean descriptor = word.length() == 1 && script.startsWith(">", at);
            if (!word.isBlank() && !descriptor && !(words.isEmpty() && PREFIXES.contains(word))) {
                words.add(word);
            }
        }
    }

    private void skip(String characters) {
        while (at < script.length() && characters.indexOf(script.charAt(at)) >= 0) {
            at++;
        }
    }

    private int endOfLine() {
        int end = script.indexOf('\n', at);
        return end < 0 ? script.length() : end;
    }

    private void skipHeredoc() {
        boolean ended = endOfHeredoc == null;
        while (!ended && at < script.length()) {
            int end = endOfLine();
            ended = script.substring(at, end).strip().equals(endOfHeredoc);
            at = end + 1;
        }
        endOfHeredoc = null;
    }

    /** The next word, without its quotes. */
    private String word() {
        skip(" \t");
        StringBuilder word = new StringBuilder();
        char quote = 0;
        for (; at < script.length(); at++) {
            char c = script.charAt(at);
            if (c == '\\' && quote != '\'' && at + 1 < script.length()) {
                word.append(script.charAt(++at));
            } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
                quote = quote == 0 ? c : 0;
            } else if (quote == 0 && (Character.isWhitespace(c) || ";|&()<>".indexOf(c) >= 0)) {
                break;
            } else {
                word.append(c);
            }
        }
        return word.toString();
    }

    private void endCommand() {
        List<String> operands =
                words.stream().skip(1).filter(word -> !word.startsWith("-")).toList();
        if (!operands.isEmpty()) {
            String program = words.get(0);
            if (READERS.contains(program) || WRITERS.contains(program)) {
                operands.forEach(path -> add(path, READERS.contains(program) ? Kind.FILE_READ : Kind.FILE_CHANGED));
            } else if (program.equals("cp")) {
                add(operands.get(operands.size() - 1), Kind.FILE_CHANGED);
            } else if (program.equals("sed") || program.equals("perl")) {
                addEdited(program, operands.subList(1, operands.size()));
            }
        }
        words.clear();
    }

    private void addEdited(String program, List<String> paths) {
        boolean inPlace = words.stream().anyMatch(word -> word.matches("-[0Enpr]{0,3}i.{0,9}|--in-place.{0,9}"));
        if (inPlace || program.equals("sed")) {
            paths.forEach(path -> add(path, inPlace ? Kind.FILE_CHANGED : Kind.FILE_READ));
        }
    }

    private void add(String path, Kind kind) {
        if (FileNames.isFile(path) && path.chars().noneMatch(c -> "*?$`{[\n".indexOf(c) >= 0)) {
            found.add(new FileAccess(path, kind));
        }
    }
}
