package io.compactor.sdk.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Claude's thinking is valid only after the prefix that it was made under, which an outage can change. Blocks that were
 * refused stay out of later requests too, since putting one back would change the prefix again. Thread-safe.
 */
final class RefusedThinking {
    private static final int MOST_BLOCKS = 50_000;
    private static final Set<String> TYPES = Set.of("thinking", "redacted_thinking");
    private static final Pattern STALE = Pattern.compile(
            "(?i)signature.{0,40}thinking|thinking.{0,80}(?:signature|bound to a different|cannot be modified)");

    private final Set<Part.Digest> oldestFirst = new LinkedHashSet<>();

    static boolean isStatedIn(int status, JsonNode said) {
        return status <= 400
                && Overflows.errorIn(said)
                        .map(Overflows::messageOf)
                        .filter(STALE.asPredicate())
                        .isPresent();
    }

    void add(Body refused) {
        List<Part.Digest> keys = refused.items().stream()
                .flatMap(item -> Json.elements(Json.parse(item.json()).path("content")))
                .flatMap(block -> keyOf(block).stream())
                .toList();
        synchronized (this) {
            oldestFirst.addAll(keys);
            while (oldestFirst.size() > MOST_BLOCKS) {
                oldestFirst.remove(oldestFirst.iterator().next());
            }
        }
    }

    Body leftOutOf(Body body) {
        return isEmpty()
                ? body
                : new Body(
                        body.format(),
                        body.fields(),
                        body.items().stream()
                                .flatMap(item -> restOf(item).stream())
                                .toList());
    }

    /** Empty for an item that holds nothing else. */
    private Optional<Part> restOf(Part item) {
        if (!(Json.parse(item.json()) instanceof ObjectNode tree)) {
            return Optional.of(item);
        }
        List<JsonNode> kept = Json.elements(tree.path("content"))
                .filter(block -> keyOf(block).filter(this::contains).isEmpty())
                .toList();
        if (kept.size() == tree.path("content").size()) {
            return Optional.of(item);
        }
        tree.putArray("content").addAll(kept);
        return kept.isEmpty() ? Optional.empty() : Optional.of(Part.of(tree));
    }

    private synchronized boolean isEmpty() {
        return oldestFirst.isEmpty();
    }

    private synchronized boolean contains(Part.Digest key) {
        return oldestFirst.contains(key);
    }

    /** Empty for a block that is not thinking. */
    private static Optional<Part.Digest> keyOf(JsonNode block) {
        return TYPES.contains(block.path("type").asText())
                ? Optional.of(Part.of(Json.isGiven(block.path("signature")) ? block.path("signature") : block)
                        .digest())
                : Optional.empty();
    }
}
