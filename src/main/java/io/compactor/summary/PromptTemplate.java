package io.compactor.summary;

import io.compactor.records.CompactionRequest;
import io.compactor.transcript.Json;
import io.compactor.transcript.Tokens;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The part of a prompt that says what a summary should look like. Code adds the history around it, so that no template
 * can lose the previous summary or an item.
 */
public final class PromptTemplate {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{ *(\\w+) *}}");
    private static final List<String> NAMES = List.of("target_tokens", "target_words", "max_tokens");

    public static final PromptTemplate DEFAULT = of(resource("handoff.md"));

    private final String text;

    private PromptTemplate(String text) {
        this.text = text;
    }

    /** Reads a text file. Throws {@link IllegalArgumentException} if it is blank or has an unknown placeholder. */
    public static PromptTemplate of(byte[] file) {
        String text = Json.text(file).replace("\r\n", "\n").strip();
        if (text.isEmpty()) {
            throw new IllegalArgumentException("the template is empty");
        }
        for (Matcher found = PLACEHOLDER.matcher(text); found.find(); ) {
            if (!NAMES.contains(found.group(1))) {
                throw new IllegalArgumentException(found.group() + " is not one of the placeholders " + NAMES);
            }
        }
        return new PromptTemplate(text);
    }

    /** What this template takes beyond the built-in one, for which the planner already leaves room. */
    public int extraTokens() {
        return Math.max(0, Tokens.of(text) - Tokens.of(DEFAULT.text));
    }

    String fill(CompactionRequest request) {
        return PLACEHOLDER
                .matcher(text)
                .replaceAll(found -> String.valueOf(
                        switch (found.group(1)) {
                            case "target_tokens" -> request.targetTokens();
                            // Names and paths make a hand-off denser in tokens than prose.
                            case "target_words" -> Math.max(1, request.targetTokens() * 3L / 5);
                            default -> request.maxTokens();
                        }));
    }

    private static byte[] resource(String name) {
        try (InputStream in = Objects.requireNonNull(PromptTemplate.class.getResourceAsStream(name), name)) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
