package io.compactor.cli;

import io.compactor.testing.StandInModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** One run of a command for agent logs, in this process. */
public record LogCommand(int exitCode, String out, String err) {
    public static final Path EXAMPLE = Path.of("examples/coding-session.jsonl");

    public static LogCommand run(Object... arguments) {
        Invocation run =
                Invocation.of(Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
        return new LogCommand(run.exitCode(), run.out(), run.err());
    }

    /** A configuration whose default summarizer is the stand-in. */
    public static Path configFor(StandInModel model, Path directory) throws IOException {
        return Files.writeString(
                directory.resolve("compactor.yaml"),
                "summarizers: {default: {api: chat, model: stand-in, retry_delay: 10ms, base_url: '%s'}}"
                        .formatted(model.url()));
    }

    /** The cells of the table's row that has this name. */
    public String[] row(String name) {
        return out.lines()
                .filter(line -> line.startsWith(name + "  "))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no row " + name + " in\n" + out + err))
                .split(" {2,}", -1);
    }
}
