package io.compactor.logs.compare;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Where pi's own compaction cuts one history of any format. Its trigger goes by our count of tokens. */
record PiCuts(Window history, NavigableMap<Integer, Cut> cuts) {
    record Cut(int first, Window.Piece summary) {}

    /** {@code calls} are the numbers of pieces after which the model is called. */
    static PiCuts of(String script, int window, Window history, Set<Integer> calls)
            throws IOException, InterruptedException {
        ObjectNode input = Json.object().put("window", window);
        for (int i = 0; i < history.pieces().size(); i++) {
            Window.Piece piece = history.pieces().get(i);
            ArrayNode messages = input.withArray("pieces")
                    .addObject()
                    .put("tokens", piece.tokens())
                    .put("stays", piece.instructs())
                    .put("callFollows", calls.contains(i + 1))
                    .putArray("messages");
            if (!piece.instructs()) {
                JsonNode item = piece.json().tree();
                addMessages(
                        history.format().role(item).byModel(), history.format().parts(item), messages);
            }
        }
        Process node = new ProcessBuilder("node", script)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (OutputStream out = node.getOutputStream()) {
            out.write(Json.bytes(input));
        }
        byte[] output = node.getInputStream().readAllBytes();
        if (node.waitFor() != 0) {
            throw new IOException("pi's compaction failed");
        }
        NavigableMap<Integer, Cut> cuts = new TreeMap<>();
        for (JsonNode cut : Json.tree(output)) {
            String text = cut.required("summary").asText();
            ObjectNode item = history.format().message("user", text);
            Window.Piece summary = new Window.Piece(
                    RawJson.of(item),
                    Tokens.of(text),
                    RecallNames.in(item),
                    history.format().read(item).facts());
            cuts.put(cut.required("at").asInt(), new Cut(cut.required("first").asInt(), summary));
        }
        return new PiCuts(history, cuts);
    }

    /** Other agents' file tools get pi's spelling, so that it lists their files. */
    private static void addMessages(boolean byModel, List<Part> parts, ArrayNode messages) {
        ArrayNode content = messages.arrayNode();
        for (Part part : parts) {
            if (part instanceof Part.ToolCall call) {
                JsonNode arguments = Json.objectIn(call.arguments())
                        .map(JsonNode.class::cast)
                        .orElse(Json.object().put("input", call.arguments()));
                if (arguments instanceof ObjectNode fields && fields.has("file_path")) {
                    fields.set("path", fields.remove("file_path"));
                }
                content.addObject()
                        .put("type", "toolCall")
                        .put("id", call.id())
                        .put("name", call.name().toLowerCase(Locale.ROOT))
                        .set("arguments", arguments);
            } else if (part instanceof Part.ToolResult result) {
                messages.addObject()
                        .put("role", "toolResult")
                        .put("toolCallId", result.id())
                        .withArray("content")
                        .addObject()
                        .put("type", "text")
                        .put("text", result.text());
            } else {
                content.addObject().put("type", "text").put("text", part.text());
            }
        }
        if (!content.isEmpty()) {
            messages.addObject().put("role", byModel ? "assistant" : "user").set("content", content);
        }
    }

    /** pi's context once the history has this many pieces. */
    Window at(int count) {
        Map.Entry<Integer, Cut> last = cuts.floorEntry(count);
        int first = last == null ? 0 : last.getValue().first();
        List<Window.Piece> pieces = new ArrayList<>(history.pieces().subList(0, first));
        pieces.removeIf(piece -> !piece.instructs());
        if (last != null) {
            pieces.add(last.getValue().summary());
        }
        pieces.addAll(history.pieces().subList(first, count));
        return new Window(history.format(), pieces);
    }
}
