package io.compactor.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The archive that {@code mvn package} built, unpacked, as the image has it too. */
record Archive(Path home, Map<String, String> environment) {
    /** Its environment has Java and the few programs that the launcher calls, and no Maven. */
    static Archive unpackInto(Path directory) throws IOException {
        List<Path> archives = list(Path.of("target").toAbsolutePath()).stream()
                .filter(file -> file.getFileName().toString().matches("context-compactor-.*\\.tar"))
                .toList();
        assertThat(archives).as("archives in target").hasSize(1);
        Path unpacked = Files.createDirectories(directory.resolve("my programs"));
        Program.run(unpacked, Map.of(), List.of(Needs.program("tar"), "-xf", archives.get(0)))
                .success();
        assertThat(list(unpacked)).as("the archive's top level").hasSize(1);

        Path bin = Files.createDirectories(directory.resolve("bin"));
        for (String program : List.of("bash", "dirname", "readlink")) {
            Files.createSymbolicLink(bin.resolve(program), Needs.program(program));
        }
        return new Archive(
                list(unpacked).get(0), Map.of("PATH", bin.toString(), "JAVA_HOME", System.getProperty("java.home")));
    }

    Path launcher() {
        return home.resolve("compactor");
    }

    private static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.toList();
        }
    }
}
