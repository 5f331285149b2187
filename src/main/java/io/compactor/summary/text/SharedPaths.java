package io.compactor.summary.text;

import io.compactor.transcript.Tokens;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names apart by spaces, in which paths share their directories as in a shell: {@code dir/{a.py sub/{b.py c.py}}}. */
public final class SharedPaths {
    /** Braces are worth their tokens, and the reader's trouble, if they save this many characters. */
    private static final int WORTH_SHARING = 20;

    private static final Pattern PIECE = Pattern.compile("\"([^\"]*+)\"|([^ {}]++)(\\{)?|}");

    private final Map<String, SharedPaths> children = new LinkedHashMap<>();
    private int names;
    private boolean listed;

    /** About how many tokens the text would grow by. */
    public int costOf(String name, boolean shares) {
        SharedPaths node = this;
        int at = 0;
        int shared = 0;
        int braces = 0;
        for (String segment : segments(name, shares)) {
            node = node.children.get(segment);
            if (node == null) {
                break;
            }
            at += segment.length();
            if (node.names * (at - shared) >= WORTH_SHARING) {
                braces = node.names == 1 ? 2 : 0;
                shared = at;
            }
        }
        return Tokens.of(shared == 0 ? quoted(name) : name.substring(shared)) + braces;
    }

    public void add(String name, boolean shares) {
        SharedPaths node = this;
        for (String segment : segments(name, shares)) {
            node = node.children.computeIfAbsent(segment, absent -> new SharedPaths());
            node.names++;
        }
        node.listed = true;
    }

    public String text() {
        StringJoiner text = new StringJoiner(" ");
        children.forEach((segment, child) -> child.write(segment, text));
        return text.toString();
    }

    private void write(String path, StringJoiner text) {
        if (listed) {
            text.add(quoted(path));
        }
        if (children.size() > 1 && (names - 1) * path.length() >= WORTH_SHARING) {
            text.add(path + "{" + text() + "}");
        } else {
            children.forEach((segment, child) -> child.write(path + segment, text));
        }
    }

    /** The names in what {@link #text} wrote. */
    public static List<String> parse(String text) {
        List<String> names = new ArrayList<>();
        Deque<String> directories = new ArrayDeque<>();
        for (Matcher piece = PIECE.matcher(text); piece.find(); ) {
            String directory = directories.isEmpty() ? "" : directories.peek();
            if (piece.group(1) != null) {
                names.add(piece.group(1));
            } else if (piece.group(2) == null) {
                directories.poll();
            } else if (piece.group(3) == null) {
                names.add(directory + piece.group(2));
            } else {
                directories.push(directory.length() > NameScanner.LONGEST ? directory : directory + piece.group(2));
            }
        }
        return names;
    }

    /** Each directory with its slash, and then the file's name. */
    private static List<String> segments(String name, boolean shares) {
        List<String> segments = new ArrayList<>();
        int start = 0;
        if (shares && !needsQuotes(name) && !name.endsWith("/")) {
            for (int slash = name.indexOf('/', 1); slash >= 0; slash = name.indexOf('/', start)) {
                segments.add(name.substring(start, slash + 1));
                start = slash + 1;
            }
        }
        segments.add(name.substring(start));
        return segments;
    }

    private static String quoted(String name) {
        return needsQuotes(name) ? '"' + name + '"' : name;
    }

    private static boolean needsQuotes(String name) {
        return name.indexOf(' ') >= 0 || name.indexOf('{') >= 0 || name.indexOf('}') >= 0;
    }
}
