package io.compactor.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A process with no environment but the one given, so that no setting of this machine steers it. */
final class Program implements AutoCloseable {
    private static final long PATIENCE_SECONDS = 240;

    private final Process process;
    private final Path out;
    private final Path err;

    record Result(int exitCode, String out, String err) {
        /** The output of a run that must have succeeded. */
        String success() {
            assertThat(exitCode).as(out + err).isZero();
            return out;
        }
    }

    Program(Path directory, Map<String, String> environment, List<?> command) {
        try {
            Path logs = Files.createDirectories(Path.of("target", "program-logs"));
            out = Files.createTempFile(logs, "", ".out");
            err = Files.createTempFile(logs, "", ".err");
            ProcessBuilder builder = new ProcessBuilder(
                            command.stream().map(String::valueOf).toList())
                    .directory(directory.toFile())
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile());
            builder.environment().clear();
            builder.environment().putAll(environment);
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Result run(Path directory, Map<String, String> environment, List<?> command) {
        try (Program program = new Program(directory, environment, command)) {
            return program.awaitExit();
        }
    }

    void assertAlive() {
        if (!process.isAlive()) {
            throw new IllegalStateException("it ended: " + awaitExit());
        }
    }

    /** Sends SIGTERM, as a kubelet does. */
    Result terminate() {
        process.destroy();
        return awaitExit();
    }

    private Result awaitExit() {
        process.onExit().orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
        try {
            return new Result(process.exitValue(), Files.readString(out), Files.readString(err));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
