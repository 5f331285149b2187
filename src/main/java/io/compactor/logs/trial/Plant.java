package io.compactor.logs.trial;

import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/**
 * Something that a conversation says once.
 *
 * @param word occurs nowhere else, and no paraphrase can do without it
 */
record Plant(Kind kind, String word, String sentence, String question) {
    /** One of each kind in turn. */
    static final List<Plant> ALL = read();

    enum Kind {
        FACT,
        RULE,
        NAME
    }

    boolean isIn(String text) {
        return text.toLowerCase(Locale.ROOT).contains(word.toLowerCase(Locale.ROOT));
    }

    private static List<Plant> read() {
        try (InputStream in = Objects.requireNonNull(Plant.class.getResourceAsStream("plants.txt"))) {
            return Json.text(in.readAllBytes())
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .map(line -> line.split(" \\| ", -1))
                    .map(cells -> new Plant(Kind.valueOf(cells[0]), cells[1], cells[2], cells[3]))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
