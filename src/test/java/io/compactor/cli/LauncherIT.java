package io.compactor.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherIT {
    private static final String SHARED = "StreamTask source: shared objects file";

    @TempDir
    Path checkout;

    @Test
    void laterRunsMapTheClassesThatTheFirstLoadedAndOutliveABrokenArchive() throws IOException {
        for (String directory : List.of("src/main", "topology", "schemas", "target")) {
            Files.createDirectories(checkout.resolve(directory));
        }
        for (String file : List.of("pom.xml", "jvm.options", "compactor")) {
            Files.copy(Path.of(file), checkout.resolve(file), StandardCopyOption.COPY_ATTRIBUTES);
        }
        Files.createSymbolicLink(
                checkout.resolve("target/lib"), Path.of("target/lib").toAbsolutePath());
        Files.copy(Path.of("target/compactor.jar"), checkout.resolve("target/compactor.jar"));

        assertThat(sharesClassesInAReplay()).isFalse();
        sharesClassesInAReplay();
        Path archive = await().atMost(Duration.ofMinutes(5))
                .until(this::archive, Optional::isPresent)
                .orElseThrow();
        assertThat(sharesClassesInAReplay()).isTrue();

        Files.delete(archive);
        Files.writeString(archive, "broken");
        assertThat(sharesClassesInAReplay()).isFalse();
    }

    private boolean sharesClassesInAReplay() throws IOException {
        Path log = Path.of("examples/coding-session.jsonl").toAbsolutePath();
        Program.Result replay = Program.run(
                checkout,
                Map.of(
                        "JAVA_HOME",
                        System.getProperty("java.home"),
                        "JAVA_OPTS",
                        "-XX:TieredStopAtLevel=1 -Xlog:class+load:file=classes.log::filecount=0"),
                List.of(checkout.resolve("compactor"), "replay", log));
        assertThat(replay.success()).contains("contexts fit.").doesNotContain("[cds");
        return Files.readString(checkout.resolve("classes.log")).contains(SHARED);
    }

    private Optional<Path> archive() throws IOException {
        try (Stream<Path> files = Files.list(checkout.resolve("target"))) {
            return files.filter(file -> file.toString().endsWith(".jsa")).findAny();
        }
    }
}
