package io.compactor.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReadmeTest {
    @Test
    void everySnippetIsPartOfAProgramThatIsRun() throws IOException {
        StringBuilder programs = new StringBuilder();
        try (Stream<Path> recipes = Files.list(Path.of("recipes"));
                Stream<Path> examples = Files.list(Path.of("example/src/main/java"))) {
            for (Path program : Stream.concat(recipes, examples).toList()) {
                programs.append(Files.readString(program).replaceAll("\\s", ""));
            }
        }

        assertThat(Pattern.compile("(?s)```java\n(.*?)```")
                        .matcher(Files.readString(Path.of("README.md")))
                        .results())
                .isNotEmpty()
                .allSatisfy(snippet ->
                        assertThat(programs).contains(snippet.group(1).replaceAll("\\s", "")));
    }
}
