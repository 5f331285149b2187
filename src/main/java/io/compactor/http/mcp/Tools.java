package io.compactor.http.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.concurrent.Futures;
import io.compactor.records.Fields;
import io.compactor.records.Refusal;
import io.compactor.session.SessionQuery;
import io.compactor.session.Sessions;
import io.compactor.summary.RecallTools;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Lists and calls the recall tools. What a model can mend or wait out is a result with {@code isError}. */
final class Tools {
    static final List<String> NAMES = List.of(RecallTools.SEARCH, RecallTools.READ);

    private static final int HITS = 10;
    private static final int LONGEST_SEARCH = 1000;
    private static final int USUAL_ITEMS = 5;
    private static final int MOST_ITEMS = 1000;

    private Tools() {}

    static ArrayNode list() {
        ArrayNode tools = Json.array();
        for (JsonNode definition : RecallTools.definitions(Format.anthropic())) {
            ObjectNode tool = tools.addObject();
            tool.set("name", definition.get("name"));
            tool.set("description", definition.get("description"));
            tool.set("inputSchema", definition.get("input_schema"));
            tool.putObject("annotations").put("readOnlyHint", true).put("openWorldHint", false);
        }
        return tools;
    }

    static CompletableFuture<ObjectNode> call(String name, JsonNode arguments, Recall recall) {
        Fields in = new Fields(arguments, Refusal.Code.INVALID_FIELD);
        return Futures.start(() -> recall.read(name.equals(RecallTools.SEARCH) ? search(in) : items(in))
                        .thenApply(found -> found.map(page -> result(Json.text(Json.bytes(page)), false))
                                .orElseGet(() -> result("Nothing is stored for this conversation.", true))))
                .exceptionallyCompose(failure -> {
                    Throwable cause = Futures.causeOf(failure);
                    if (cause instanceof Refusal refusal) {
                        return CompletableFuture.completedFuture(result(refusal.reason(), true));
                    }
                    return cause instanceof Sessions.Unavailable
                            ? CompletableFuture.completedFuture(
                                    result("The history cannot be read just now. Try again shortly.", true))
                            : CompletableFuture.failedFuture(cause);
                });
    }

    private static SessionQuery<?> search(Fields in) {
        in.allowOnly(List.of("q"), RecallTools.SEARCH);
        String words = in.value("q")
                .map(JsonNode::textValue)
                .filter(text -> !text.isBlank() && text.codePointCount(0, text.length()) <= LONGEST_SEARCH)
                .orElseThrow(() -> in.wrong("q", "the text to search for, of 1 to " + LONGEST_SEARCH + " characters"));
        return SessionQuery.search(words, HITS, null, false);
    }

    private static SessionQuery<?> items(Fields in) {
        in.allowOnly(List.of("after", "limit"), RecallTools.READ);
        return SessionQuery.items(
                in.whole("after", 0, Integer.MAX_VALUE).orElse(null),
                in.whole("limit", 1, MOST_ITEMS).map(Long::intValue).orElse(USUAL_ITEMS),
                false,
                false);
    }

    private static ObjectNode result(String text, boolean isError) {
        ObjectNode result = Json.object();
        result.putArray("content").addObject().put("type", "text").put("text", text);
        return result.put("isError", isError);
    }
}
