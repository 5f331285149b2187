package io.compactor.transcript.content;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import io.compactor.transcript.Marks;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What a Claude message can point back at in one view: documents and search results by their position, and hosted calls
 * by their id. The API refuses a request in which one of them is missing.
 */
public final class BackReferences {
    private static final String DOCUMENT = "document_index";
    private static final String SEARCH_RESULT = "search_result_index";

    private final List<JsonNode> documents = new ArrayList<>();
    private final List<JsonNode> searchResults = new ArrayList<>();
    private final Set<String> hostedCalls = new HashSet<>();
    private int itemsRead;

    public static boolean cites(JsonNode block) {
        for (JsonNode citation : block.path("citations")) {
            if (citation.has(DOCUMENT) || citation.has(SEARCH_RESULT)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Takes out of {@code message} what points at nothing in the items {@code before} it, and returns whether there was
     * any. A {@code stale} message was written against another view, where a position may have meant another source.
     */
    public boolean repair(ObjectNode message, List<RawJson> before, boolean stale) {
        for (; itemsRead < before.size(); itemsRead++) {
            read(before.get(itemsRead).tree());
        }
        int documentsBefore = documents.size();
        int searchResultsBefore = searchResults.size();
        boolean changed = false;
        ArrayNode blocks = (ArrayNode) message.path("content");
        for (int i = 0; i < blocks.size(); i++) {
            ObjectNode block = (ObjectNode) blocks.get(i);
            if (Content.isHostedResult(block)
                    && !hostedCalls.contains(block.path("tool_use_id").asText())) {
                String text = Marks.STRAY_RESULT + "\n" + Content.text(block);
                blocks.set(i, Json.object().put("type", "text").put("text", text));
                changed = true;
            } else if (block.path("citations") instanceof ArrayNode citations) {
                int count = citations.size();
                citations.removeIf(citation -> !resolves(citation, stale));
                changed |= citations.size() < count;
                if (citations.isEmpty()) {
                    block.remove("citations");
                }
            } else {
                read(block);
            }
        }
        // The message is read again, as it is shown, when the next one asks.
        documents.subList(documentsBefore, documents.size()).clear();
        searchResults.subList(searchResultsBefore, searchResults.size()).clear();
        return changed;
    }

    private void read(JsonNode node) {
        if (node.isArray()) {
            node.forEach(this::read);
        } else if (Content.type(node).equals("document")) {
            documents.add(node);
        } else if (Content.type(node).equals("search_result")) {
            searchResults.add(node);
        } else if (Content.isHostedCall(node)) {
            hostedCalls.add(node.path("id").asText());
        } else if (node.has("content")) {
            read(node.path("content"));
        }
    }

    private boolean resolves(JsonNode citation, boolean stale) {
        boolean document = citation.has(DOCUMENT);
        if (!document && !citation.has(SEARCH_RESULT)) {
            return true;
        }
        List<JsonNode> sources = document ? documents : searchResults;
        int index = citation.path(document ? DOCUMENT : SEARCH_RESULT).asInt(-1);
        return index >= 0 && index < sources.size() && (!stale || isCited(sources.get(index), citation));
    }

    /** A text is known by the quotation at the cited place, and any other source by its title. */
    private static boolean isCited(JsonNode source, JsonNode citation) {
        if (Content.isTextDocument(source)) {
            String text = source.path("source").path("data").asText("");
            int start = citation.path("start_char_index").asInt();
            return start >= 0
                    && start <= text.codePointCount(0, text.length())
                    && text.startsWith(citation.path("cited_text").asText(""), text.offsetByCodePoints(0, start));
        }
        JsonNode title = citation.path(citation.has(DOCUMENT) ? "document_title" : "title");
        return title.isTextual() && title.equals(source.path("title"));
    }
}
