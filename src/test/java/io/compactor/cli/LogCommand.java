package io.compactor.cli;

import io.compactor.testing.StandInModel;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** One run of a command for agent logs, in this process. */
record LogCommand(int exitCode, String out, String err) {
    static final Path EXAMPLE = Path.of("examples/coding-session.jsonl");

    static LogCommand run(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Main.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
        return new LogCommand(exitCode, out.toString(), err.toString());
    }

    /** A configuration whose default summarizer is the stand-in. */
    static Path configFor(StandInModel model, Path directory) throws IOException {
        return Files.writeString(
                directory.resolve("compactor.yaml"),
                "summarizers: {default: {api: chat, model: stand-in, retry_delay: 10ms, base_url: '%s'}}"
                        .formatted(model.url()));
    }

    /** The cells of the table's row that has this name. */
    String[] row(String name) {
        return out.lines()
                .filter(line -> line.startsWith(name + "  "))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no row " + name + " in\n" + out + err))
                .split(" {2,}", -1);
    }
}
