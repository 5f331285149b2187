package io.compactor.testing;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a test needs beyond a JDK and Maven. Without it the test is skipped with the reason, or fails in CI. */
public final class Needs {
    private Needs() {}

    public static void that(boolean present, String what) {
        if (present) {
            return;
        }
        if ("true".equals(System.getenv("CI"))) {
            fail("CI needs " + what);
        }
        abort("needs " + what);
    }

    /** The path of a program on the PATH. */
    public static Path program(String name) {
        Optional<Path> found = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        that(found.isPresent(), name + " on the PATH");
        return found.orElseThrow();
    }

    /** The jar in the last release's unpacked archive, which {@code LAST_RELEASE} names. */
    public static Path lastRelease() {
        Path jar = Path.of(System.getenv().getOrDefault("LAST_RELEASE", ""), "compactor.jar");
        that(Files.isRegularFile(jar), "the last release's unpacked archive, named by LAST_RELEASE");
        return jar.toAbsolutePath();
    }

    /** The real agent logs, which lie one folder below {@code AGENT_LOGS}. */
    public static List<Path> corpus() throws IOException {
        String named = System.getenv("AGENT_LOGS");
        that(named != null && Files.isDirectory(Path.of(named)), "a folder of real agent logs, named by AGENT_LOGS");
        try (Stream<Path> files = Files.walk(Path.of(named).toRealPath(), 2)) {
            return files.filter(file -> file.toString().matches(".*\\.jsonl?"))
                    .sorted()
                    .toList();
        }
    }
}
