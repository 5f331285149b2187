package io.compactor.gateway.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.session.CheckpointMessage;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.MalformedItemException;
import io.compactor.transcript.Part;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** An item as the bytes that arrived, and parsed. It need not be well-formed: the upstream is the judge of that. */
@Internal
public record InputItem(RawJson json, JsonNode tree) {
    public static InputItem of(RawJson json) {
        return new InputItem(json, json.tree());
    }

    public static InputItem of(JsonNode tree) {
        return new InputItem(RawJson.of(tree), tree);
    }

    public static InputItem userMessage(String text) {
        return of(Format.responses().message("user", text));
    }

    public static List<RawJson> raw(List<InputItem> items) {
        return items.stream().map(InputItem::json).toList();
    }

    static Set<Object> identities(List<InputItem> items) {
        return items.stream().map(InputItem::identity).collect(Collectors.toCollection(HashSet::new));
    }

    public Role role() {
        try {
            return Format.responses().role(tree);
        } catch (MalformedItemException e) {
            return Role.OTHER;
        }
    }

    boolean isTrigger() {
        return tree.path("type").asText().equals("compaction_trigger");
    }

    /** Whether it only names an item that the upstream has stored. */
    public boolean isReference() {
        return tree.hasNonNull("type")
                ? tree.path("type").asText().equals("item_reference")
                : tree.has("id") && !tree.has("role");
    }

    boolean isCheckpoint() {
        return role() == Role.USER && CheckpointMessage.in(parts()).isPresent();
    }

    public boolean isRequest() {
        return role() == Role.USER && !isCheckpoint() && isMeaningful();
    }

    /** Whether it says anything that a summary could cover. */
    public boolean isMeaningful() {
        return role() != Role.OTHER
                && role() != Role.SETTING
                && parts().stream().anyMatch(InputItem::saysSomething);
    }

    /** Equal for two items that say the same, though a client has stripped their ids or rewritten their content. */
    Object identity() {
        return tree.has("role") && role() != Role.OTHER ? List.of(tree.path("role"), parts()) : withoutBookkeeping();
    }

    /** Its texts, a line break between each two. */
    String text() {
        return parts().stream()
                .filter(Part.Text.class::isInstance)
                .map(Part::text)
                .collect(Collectors.joining("\n"));
    }

    /** Without the fields that clients keep or strip as they please. */
    public JsonNode withoutBookkeeping() {
        return tree instanceof ObjectNode fields
                ? Json.object().<ObjectNode>setAll(fields).remove(List.of("id", "status"))
                : tree;
    }

    private List<Part> parts() {
        try {
            return Format.responses().parts(tree);
        } catch (MalformedItemException e) {
            return List.of();
        }
    }

    private static boolean saysSomething(Part part) {
        boolean onlyWords =
                part instanceof Part.Text || part instanceof Part.Thought || part instanceof Part.ToolResult;
        return !onlyWords || !part.text().chars().allMatch(c -> Character.isWhitespace(c) || Character.isSpaceChar(c));
    }
}
