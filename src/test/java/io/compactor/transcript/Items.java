package io.compactor.transcript;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.List;

/** Writes items in any format. */
public record Items(Format format) {
    /** JSON written with single quotes. */
    public static JsonNode json(String text) {
        return RawJson.of(text.replace('\'', '"')).tree();
    }

    public Item of(String text) {
        return format.read(json(text));
    }

    public Item message(String role, String text) {
        return format.read(format.message(role, text));
    }

    /** One model response that makes these calls. */
    public List<Item> calls(String... ids) {
        if (format.equals(Format.responses())) {
            return Arrays.stream(ids)
                    .map(id ->
                            of("{'type':'function_call','call_id':'%s','name':'run','arguments':'{}'}".formatted(id)))
                    .toList();
        }
        boolean chat = format.equals(Format.chat());
        ObjectNode message = Json.object().put("role", "assistant");
        ArrayNode calls = message.putArray(chat ? "tool_calls" : "content");
        for (String id : ids) {
            calls.add(json(
                    chat
                            ? "{'id':'%s','type':'function','function':{'name':'run','arguments':'{}'}}".formatted(id)
                            : "{'type':'tool_use','id':'%s','name':'run','input':{}}".formatted(id)));
        }
        return List.of(format.read(message));
    }

    public Item result(String id, String text) {
        return format.read(format.placeholders(List.of(new Call(id, "run", "", false)), text)
                .get(0));
    }
}
