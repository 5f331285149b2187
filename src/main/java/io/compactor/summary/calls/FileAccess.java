package io.compactor.summary.calls;

import io.compactor.summary.References.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A path that a call names. It counts as read or changed only where the tool, patch or command makes that plain. */
public record FileAccess(String path, Kind kind) {
    private static final Set<String> PATH_KEYS = Set.of(
            "path",
            "paths",
            "file",
            "files",
            "filepath",
            "filepaths",
            "filename",
            "notebookpath",
            "targetfile",
            "absolutepath",
            "relativepath");
    private static final Set<String> CHANGING = Set.of(
            "write", "edit", "editor", "create", "replace", "patch", "insert", "append", "delete", "remove", "save",
            "update");
    private static final Set<String> READING = Set.of("read", "view", "open", "cat", "get");
    private static final Pattern WORD_BREAK = Pattern.compile("[^A-Za-z]++|(?<=[a-z])(?=[A-Z])");

    /** A patch may stand in a string literal of a script, where its line breaks are escapes. */
    private static final Pattern PATCH_HEADER =
            Pattern.compile("\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to): ((?:(?!\\\\n)[^\\r\\n\"`]){1,201}+)");

    private static final Pattern DIFF_HEADER = Pattern.compile("(?m)^(?:\\+\\+\\+ b|--- a)/([^\\t\\r\\n]{1,201}+)");
    private static final Pattern APPLIES_DIFF = Pattern.compile("\\bgit apply\\b(?! --check)|\\bpatch -p\\d");

    /** What the call set out to do, whether or not it failed. */
    public static List<FileAccess> by(Action action) {
        List<FileAccess> found = new ArrayList<>();
        List<String> commands = action.arguments().commands();
        // An editor with several modes names the one that it is in as its command.
        Kind mode = commands.size() == 1 && isWord(commands.get(0)) ? kindOf(commands.get(0)) : Kind.FILE;
        Kind kind = mode == Kind.FILE ? kindOf(action.tool()) : mode;
        boolean patches = action.tool().toLowerCase(Locale.ROOT).contains("patch");
        for (Arguments.Value value : action.arguments().values()) {
            String text = value.text();
            if (PATH_KEYS.contains(value.key().replace("_", "").toLowerCase(Locale.ROOT))) {
                found.add(new FileAccess(text.strip(), kind));
            } else if (patches || value.key().isEmpty() || commands.contains(text)) {
                if (patches || text.contains("apply_patch")) {
                    addMatches(PATCH_HEADER, text, found);
                }
                if (patches || appliesDiff(text)) {
                    addMatches(DIFF_HEADER, text, found);
                }
            }
        }
        commands.forEach(command -> found.addAll(ShellFiles.in(command)));
        return found;
    }

    private static boolean appliesDiff(String text) {
        return (text.contains("git apply") || text.contains("patch -p"))
                && APPLIES_DIFF.matcher(text).find();
    }

    private static boolean isWord(String command) {
        return command.length() < 20 && command.indexOf(' ') < 0;
    }

    private static Kind kindOf(String name) {
        Kind kind = Kind.FILE;
        for (String word : WORD_BREAK.split(name, 12)) {
            String verb = word.toLowerCase(Locale.ROOT);
            if (CHANGING.contains(verb)) {
                return Kind.FILE_CHANGED;
            }
            kind = READING.contains(verb) ? Kind.FILE_READ : kind;
        }
        return kind;
    }

    private static void addMatches(Pattern header, String text, List<FileAccess> found) {
        for (Matcher match = header.matcher(text); match.find(); ) {
            found.add(new FileAccess(match.group(1).strip(), Kind.FILE_CHANGED));
        }
    }
}
