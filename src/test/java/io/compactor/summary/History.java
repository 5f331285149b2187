package io.compactor.summary;

import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Builds passages with rising seqs. Every call has the same id, as in logs that reuse them. */
final class History {
    private static final List<String> PIECES = List.of(
            " ",
            " ",
            "\n",
            "\r\n",
            "\u2028",
            "word",
            "parseHeader",
            "retry_count",
            "src/app/main.py",
            "a1b2c3d4",
            "😀",
            "\ud800",
            "設定",
            "https://example.com/a?b=1",
            "\\",
            "\"",
            "'",
            "`",
            "{",
            "}",
            "<<",
            ">",
            " → ",
            "#12",
            "cat ",
            "cmd:\"",
            "*** Update File: ",
            "<system-reminder>",
            "## First request",
            "[3] ",
            Notes.TITLE,
            "Files changed: ",
            "\0",
            "C:\\",
            "/",
            ".",
            "-",
            "\u001b[",
            "/a/rather/long/directory/name/",
            "x.go");

    private final List<Passage> passages = new ArrayList<>();
    private long seq;

    static String junk(Random random) {
        StringBuilder text = new StringBuilder();
        for (int pieces = random.nextInt(40); pieces > 0; pieces--) {
            text.append(PIECES.get(random.nextInt(PIECES.size())));
        }
        return text.toString();
    }

    History random(Random random) {
        for (int steps = random.nextInt(12); steps > 0; steps--) {
            switch (random.nextInt(6)) {
                case 0 -> user(junk(random));
                case 1 -> assistant(junk(random));
                case 2 -> shell(junk(random)).result(junk(random));
                case 3 -> call("apply_patch", junk(random)).error(junk(random));
                case 4 -> call("read", Map.of("path", junk(random))).result(junk(random));
                default -> call(junk(random), junk(random));
            }
        }
        return this;
    }

    History user(String text) {
        return add(Role.USER, new Part.Text(text));
    }

    History assistant(String text) {
        return add(Role.MODEL, new Part.Text(text));
    }

    History call(String tool, String arguments) {
        return add(Role.MODEL, new Part.ToolCall("c", tool, arguments));
    }

    History call(String tool, Map<String, ?> arguments) {
        return call(tool, Json.MAPPER.valueToTree(arguments).toString());
    }

    History shell(String command) {
        return call("bash", Map.of("command", command));
    }

    History result(String text) {
        return add(Role.RESULT, new Part.ToolResult("c", text, false));
    }

    History error(String text) {
        return add(Role.RESULT, new Part.ToolResult("c", text, true));
    }

    private History add(Role role, Part part) {
        passages.add(new Passage(++seq, role, List.of(part)));
        return this;
    }

    /** The passages added since the last time. */
    List<Passage> take() {
        List<Passage> taken = List.copyOf(passages);
        passages.clear();
        return taken;
    }
}
