package io.compactor.resilience;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Stream;

/** Passages of this project's documents and code, which compress as a coding agent's transcript does. */
final class Prose {
    private final String text;

    Prose() throws IOException {
        StringBuilder all = new StringBuilder();
        try (Stream<Path> docs = Files.walk(Path.of("docs"));
                Stream<Path> code = Files.walk(Path.of("src"))) {
            for (Path file : Stream.concat(docs, code)
                    .filter(path -> path.toString().matches(".*\\.(md|java|js)"))
                    .sorted()
                    .toList()) {
                all.append(Files.readString(file).replaceAll("[^\\n -~]", "?"));
            }
        }
        text = all.toString();
    }

    String passage(Random random, int length) {
        int start = random.nextInt(text.length() - length);
        return text.substring(start, start + length);
    }
}
