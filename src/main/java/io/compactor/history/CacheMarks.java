package io.compactor.history;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.content.Content;
import java.util.Optional;

/** Gives a changed item the cache mark that it has in this request, and none that it had when it was stored. */
final class CacheMarks {
    private static final String MARK = "cache_control";

    private CacheMarks() {}

    /** The blocks may have changed, so the last mark of {@code own} goes to the end of {@code changed}. */
    static RawJson carried(RawJson own, RawJson changed) {
        JsonNode from = own.tree();
        ObjectNode item = (ObjectNode) changed.tree();
        if (!Content.hasCacheMark(from) && !Content.hasCacheMark(item)) {
            return changed;
        }
        Content.removeCacheMarks(item);
        if (from.has(MARK)) {
            item.set(MARK, from.get(MARK));
        } else {
            lastIn(from).ifPresent(mark -> markEnd(item, mark));
        }
        return RawJson.of(item);
    }

    private static Optional<JsonNode> lastIn(JsonNode holder) {
        return Optional.ofNullable(holder.get(MARK))
                .or(() -> holder.path("content")
                        .valueStream()
                        .flatMap(block -> lastIn(block).stream())
                        .reduce((earlier, later) -> later));
    }

    private static void markEnd(ObjectNode item, JsonNode mark) {
        JsonNode content = item.path("content");
        if (content.isTextual()) {
            item.putArray("content").addObject().put("type", "text").set("text", content);
        }
        JsonNode blocks = item.path("content");
        // A provider takes no mark on thinking.
        if (blocks.path(blocks.size() - 1) instanceof ObjectNode last
                && !Content.type(last).endsWith("thinking")) {
            last.set(MARK, mark);
        }
    }
}
