package io.compactor.transcript;

import io.compactor.Internal;

/** One piece of an item as a reader sees it, in the same terms for every format. */
public sealed interface Part {
    /** The words that it holds. A call and media have none. */
    @Internal
    default String text() {
        return "";
    }

    record Text(String text) implements Part {}

    /** Reasoning. {@code text} is what can be read of it; {@code sealed} says that ciphertext holds more. */
    record Thought(String text, boolean sealed) implements Part {}

    /** A call; {@code arguments} is JSON text or free text. A call that the provider ran itself has an empty id. */
    record ToolCall(String id, String name, String arguments) implements Part {}

    /** The text of a result. Its images follow as {@link Media}. */
    record ToolResult(String id, String text, boolean error) implements Part {}

    /** An image, audio or a file, at about what its provider charges. */
    record Media(String kind, int tokens) implements Part {}

    /** Something of a type that we don't know, with the readable strings that it holds. */
    record Unknown(String type, String text) implements Part {}
}
