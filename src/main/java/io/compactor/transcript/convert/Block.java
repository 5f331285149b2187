package io.compactor.transcript.convert;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Collectors;

/** One piece of a message, in the terms that the formats share. */
sealed interface Block {
    record Text(String text) implements Block {}

    /** {@code url} may be a data URL, and {@code detail} may be empty. */
    record Image(String url, String detail) implements Block {}

    /** {@code url} may be a data URL, and {@code name} may be empty. */
    record File(String url, String name) implements Block {}

    /** OpenAI's object with {@code data} and {@code format}. */
    record Audio(JsonNode value) implements Block {}

    /** The arguments are JSON text, unless the tool takes {@code freeText}. */
    record Call(String id, String name, String arguments, boolean freeText) implements Block {}

    /** {@code freeText} is that of its call. */
    record Result(String id, List<Block> content, boolean freeText) implements Block {}

    static <T extends Block> List<T> all(Class<T> type, List<Block> blocks) {
        return blocks.stream().filter(type::isInstance).map(type::cast).toList();
    }

    static boolean onlyText(List<Block> blocks) {
        return blocks.stream().allMatch(Text.class::isInstance);
    }

    static String text(List<Block> blocks) {
        return all(Text.class, blocks).stream().map(Text::text).collect(Collectors.joining("\n\n"));
    }
}
