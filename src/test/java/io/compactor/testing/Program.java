package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A child process that sees no setting of the developer's own. Its output lies under {@code target}. */
public final class Program implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private final Process process;
    private final Path logs = newDirectory();

    /** {@code err} is empty unless the program was {@link #isolated}. */
    public record Result(int exitCode, String out, String err) {
        /** The output of a run that must have succeeded. */
        public String success() {
            assertThat(exitCode).as(out + err).isZero();
            return out;
        }
    }

    private Program(ProcessBuilder builder, Map<String, String> environment, List<?> command) {
        builder.environment().putAll(environment);
        try {
            process = builder.command(command.stream().map(String::valueOf).toList())
                    .redirectOutput(Files.createFile(logs.resolve("out")).toFile())
                    .redirectError(Files.createFile(logs.resolve("err")).toFile())
                    .start();
            process.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** As from a terminal in the project: {@code environment} adds to the test's, and both streams are one. */
    public static Program start(Map<String, String> environment, Object... command) {
        ProcessBuilder builder = new ProcessBuilder().redirectErrorStream(true);
        builder.environment().keySet().removeIf(name -> name.matches("(?i)(COMPACTOR|KAFKA|OPENAI)_.*|.*_proxy"));
        return new Program(builder, environment, List.of(command));
    }

    /** As in a container: with no variable but those given, and with its two streams apart. */
    public static Program isolated(Path directory, Map<String, String> environment, List<?> command) {
        ProcessBuilder builder = new ProcessBuilder().directory(directory.toFile());
        builder.environment().clear();
        return new Program(builder, environment, command);
    }

    /** Runs an {@link #isolated} program to its end. */
    public static Result run(Path directory, Map<String, String> environment, List<?> command) {
        try (Program program = isolated(directory, environment, command)) {
            return program.awaitExit();
        }
    }

    public static Program java(Map<String, String> environment, Object... arguments) {
        return start(environment, javaCommand(arguments).toArray());
    }

    /** The packaged jar. */
    public static Program compactor(Map<String, String> environment, Object... arguments) {
        return start(environment, compactorCommand(arguments).toArray());
    }

    public static List<Object> compactorCommand(Object... arguments) {
        List<Object> command =
                javaCommand("-jar", Path.of("target", "compactor.jar").toAbsolutePath());
        command.addAll(List.of(arguments));
        return command;
    }

    /** A JVM that starts quickly. */
    private static List<Object> javaCommand(Object... arguments) {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        List<Object> command =
                new ArrayList<>(List.of(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx640m"));
        command.addAll(List.of(arguments));
        return command;
    }

    static Path newDirectory() {
        try {
            return Files.createTempDirectory(Files.createDirectories(Path.of("target", "test-state")), "")
                    .toAbsolutePath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public long pid() {
        return process.pid();
    }

    public String output() {
        return read("out");
    }

    private String read(String stream) {
        try {
            return new String(Files.readAllBytes(logs.resolve(stream)), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until the output has a match, and returns its last group. */
    public String awaitOutput(String regex) {
        Pattern wanted = Pattern.compile(regex);
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(
                                !process.isAlive() || wanted.matcher(output()).find())
                        .as("%s in %s", regex, output())
                        .isTrue());
        Matcher found = wanted.matcher(output());
        assertThat(found.find()).as("%s in %s", regex, output()).isTrue();
        return found.group(found.groupCount());
    }

    /** Waits until the service that it runs at {@code url} is ready. */
    public void awaitReady(URI url) {
        await().atMost(PATIENCE)
                .failFast(this::assertAlive)
                .ignoreExceptions()
                .until(() -> TestService.send(url, "GET", "/readyz", null).statusCode() == 200);
    }

    public void assertAlive() {
        if (!process.isAlive()) {
            throw new IllegalStateException("it ended: " + awaitExit());
        }
    }

    public Result awaitExit() {
        process.onExit().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
        return new Result(process.exitValue(), output(), read("err"));
    }

    /** Its output, once it has ended well. */
    public String succeeded() {
        return awaitExit().success();
    }

    /** Sends SIGTERM, and waits for the end. */
    public Result terminate() {
        process.destroy();
        return awaitExit();
    }

    /** Sends SIGKILL, also to what it started. */
    @Override
    public void close() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        awaitExit();
    }
}
