package io.compactor.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A reader that must hold up against any bytes. Every build replays the inputs that are kept under
 * {@code src/test/resources/fuzz}; with {@code JAZZER_FUZZ=1}, Jazzer starts from them and looks for more.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class Fuzzed {
    /** Most changes to bytes only break JSON, so an input that starts with this is a list of {@link JsonEdits}. */
    private static final byte EDITS = -1;

    private final List<byte[]> kept = new ArrayList<>();

    protected Fuzzed(String folder) {
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/fuzz", folder))) {
            for (Path file : files.sorted().toList()) {
                kept.add(Files.readAllBytes(file));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    protected Fuzzed(List<byte[]> inputs) {
        kept.addAll(inputs);
    }

    /** Throws if the reader misbehaves. */
    protected abstract void check(byte[] input) throws Exception;

    /** The lines of an input, in which the word {@code LONG} stands for 600 tokens. */
    protected static List<byte[]> lines(byte[] input) {
        return Stream.of(new String(input, ISO_8859_1).split("\n", 30))
                .map(line -> line.replace("LONG", "some more words ".repeat(200)))
                .map(line -> line.getBytes(ISO_8859_1))
                .toList();
    }

    @Test
    void theKeptInputsAreReadAsTheyShouldBe() throws Exception {
        assertThat(kept).isNotEmpty();
        for (byte[] input : kept) {
            check(input);
        }
    }

    Stream<byte[]> seeds() {
        return Stream.concat(kept.stream(), IntStream.range(0, kept.size()).mapToObj(n ->
                new byte[] {EDITS, (byte) n, 0, 9, 0, 0}));
    }

    // Jazzer's own replay would instrument the classes of every later test in the JVM.
    @EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
    @MethodSource("seeds")
    @FuzzTest(maxDuration = "60s")
    void fuzz(byte[] given) throws Exception {
        byte[] input = given.length > 1 && given[0] == EDITS
                ? JsonEdits.apply(kept.get(Byte.toUnsignedInt(given[1]) % kept.size()), given, 2)
                : given;
        try {
            check(input);
        } catch (Exception | AssertionError | StackOverflowError failure) {
            Path found = Files.write(Path.of("target", getClass().getSimpleName() + ".found"), input);
            // Jazzer saves the edits, which mean something else once another input is kept.
            throw new AssertionError("mend this, and keep " + found + " with the other inputs", failure);
        }
    }

    /** The input with each line that opens a JSON object made a server-sent event. */
    protected static byte[] asEvents(byte[] input) {
        return new String(input, ISO_8859_1)
                .replaceAll("(?m)^(\\{.*)$", "data: $1\n")
                .getBytes(ISO_8859_1);
    }
}
