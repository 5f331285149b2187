package io.compactor.transcript.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** How one format writes messages and tools. */
sealed interface Mapping permits ChatMapping, ResponsesMapping, AnthropicMapping {
    /** Stands before the output of a call that failed, where no field can say so. */
    Block.Text FAILED = new Block.Text("[compactor: the call failed]");

    static Mapping of(Format format, Losses lost) {
        if (format.equals(Format.chat())) {
            return new ChatMapping(lost);
        }
        return format.equals(Format.responses()) ? new ResponsesMapping(lost) : new AnthropicMapping(lost);
    }

    /** Takes a well-formed item. Its calls and results keep their order. */
    Message read(JsonNode item);

    /** Takes a message whose media have been {@link #fitted}. */
    List<ObjectNode> write(Message message);

    /** Media as this format can carry it, or text in its place. */
    Block fitted(Block media);

    /** The tools in one definition; none if the provider runs it. */
    List<Tool> readTool(JsonNode definition);

    ObjectNode writeTool(Tool tool);

    default boolean takesMediaInResults() {
        return true;
    }

    /** Whether the instructions that open a transcript belong in {@code system} and not among the items. */
    default boolean keepsSystemApart() {
        return false;
    }

    /** Reads content that is a string or a list of parts. */
    static List<Block> blocks(JsonNode content, Function<JsonNode, List<Block>> part) {
        List<Block> blocks = new ArrayList<>();
        for (JsonNode one : content.isArray() ? content : List.of(content)) {
            blocks.addAll(one.isObject() ? part.apply(one) : List.of(new Block.Text(text(one))));
        }
        return blocks;
    }

    /** A string as it is, and any other value as JSON. */
    static String text(JsonNode value) {
        return value.isContainerNode() ? value.toString() : value.asText("");
    }
}
