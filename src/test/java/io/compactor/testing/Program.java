package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A child process, with both of its output streams in one file. It sees no setting of the developer's own. */
public final class Program implements AutoCloseable {
    private final Process process;
    private final Path output;

    private Program(Map<String, String> environment, List<String> command) throws IOException {
        output = newDirectory().resolve("output");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        builder.environment().keySet().removeIf(name -> name.matches("(?i)(COMPACTOR|KAFKA|OPENAI)_.*|.*_proxy"));
        builder.environment().putAll(environment);
        process = builder.start();
    }

    public static Program start(Map<String, String> environment, Object... command) {
        try {
            return new Program(
                    environment, Arrays.stream(command).map(String::valueOf).toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A JVM that starts quickly. */
    public static Program java(Map<String, String> environment, Object... arguments) {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        Stream<Object> jvm = Stream.of(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx640m");
        return start(environment, Stream.concat(jvm, Arrays.stream(arguments)).toArray());
    }

    /** The packaged jar. */
    public static Program compactor(Map<String, String> environment, Object... arguments) {
        return java(
                environment,
                Stream.concat(Stream.of("-jar", "target/compactor.jar"), Arrays.stream(arguments))
                        .toArray());
    }

    static Path newDirectory() {
        try {
            return Files.createTempDirectory(Files.createDirectories(Path.of("target", "test-state")), "")
                    .toAbsolutePath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String output() {
        try {
            return new String(Files.readAllBytes(output), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until the output has a match, and returns its last group. */
    public String awaitOutput(String regex) {
        Pattern wanted = Pattern.compile(regex);
        await().atMost(TestKafka.PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(
                                !process.isAlive() || wanted.matcher(output()).find())
                        .as("%s in %s", regex, output())
                        .isTrue());
        Matcher found = wanted.matcher(output());
        assertThat(found.find()).as("%s in %s", regex, output()).isTrue();
        return found.group(found.groupCount());
    }

    public int awaitExit() {
        return process.onExit()
                .orTimeout(TestKafka.PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    /** Its output, once it has ended well. */
    public String succeeded() {
        assertThat(awaitExit()).as(output()).isZero();
        return output();
    }

    /** Sends SIGTERM, and returns the exit code. */
    public int stop() {
        process.destroy();
        return awaitExit();
    }

    @Override
    public void close() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        awaitExit();
    }
}
