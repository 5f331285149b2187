package io.compactor.transcript;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.content.Content;
import io.compactor.transcript.content.FirstEdition;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One provider's way of writing a transcript. Stateless. Methods that take an {@link ObjectNode} change it in place,
 * so callers hand them a fresh tree.
 */
public abstract sealed class Format permits ChatFormat, ResponsesFormat, AnthropicFormat {
    /** The format called {@code name}: {@code chat}, {@code responses} or {@code anthropic}. */
    public static Optional<Format> named(String name) {
        return first(format -> format.name().equals(name));
    }

    @JsonCreator
    public static Format of(String name) {
        return named(name).orElseThrow(() -> new IllegalArgumentException("unknown format " + name));
    }

    public static Format chat() {
        return ChatFormat.INSTANCE;
    }

    public static Format responses() {
        return ResponsesFormat.INSTANCE;
    }

    public static Format anthropic() {
        return AnthropicFormat.INSTANCE;
    }

    public static List<Format> all() {
        return List.of(chat(), responses(), anthropic());
    }

    /** The one format that could have written {@code item}. Empty for a plain message, which fits several. */
    public static Optional<Format> onlyAuthorOf(JsonNode item) {
        return first(format -> format.isOwnShape(item));
    }

    private static Optional<Format> first(Predicate<Format> wanted) {
        for (Format format : all()) {
            if (wanted.test(format)) {
                return Optional.of(format);
            }
        }
        return Optional.empty();
    }

    @JsonValue
    public abstract String name();

    /** Checks an item of this format and works out its facts. Throws {@link MalformedItemException}. */
    public final Item read(RawJson json, JsonNode item) {
        require(item.isObject(), "it is not a JSON object");
        Role role = role(item);
        List<Call> calls = calls(item);
        List<String> results = results(item);
        Tokens.Count count = Tokens.of(parts(item));
        return new Item(
                json,
                new Facts(
                        role,
                        count.total(),
                        count.reasoning(),
                        count.media(),
                        calls,
                        results,
                        hasThinking(item),
                        needsTidying(item),
                        details(item, count.images())));
    }

    public final Item read(RawJson json) {
        return read(json, json.tree());
    }

    public final Item read(JsonNode item) {
        return read(RawJson.of(item), item);
    }

    /** What an item is for. Throws {@link MalformedItemException} if its shape is wrong. */
    public abstract Role role(JsonNode item);

    /** How many results an item holds. Throws {@link MalformedItemException} if its calls or results are wrong. */
    @Internal
    public final int resultCount(JsonNode item) {
        require(item.isObject(), "it is not a JSON object");
        calls(item);
        return results(item).size();
    }

    /** Whether the item only points at something that the provider holds, or asks the provider to compact. */
    @Internal
    public boolean refersElsewhere(JsonNode item) {
        return false;
    }

    /** What a well-formed item says, in order. */
    public abstract List<Part> parts(JsonNode item);

    /** A message that holds only {@code text}. */
    public ObjectNode message(String role, String text) {
        return Json.object().put("role", role).put("content", text);
    }

    /** The definition of a function that the model may call, whose arguments follow the JSON Schema {@code schema}. */
    public abstract ObjectNode tool(String name, String description, ObjectNode schema);

    /** The provider's tokens for each token of our estimate, until a session's own usage reports say better. */
    public double usualScale() {
        return 1.0;
    }

    /** A user message without the results that it carries. */
    public ObjectNode withoutResults(ObjectNode item) {
        return item;
    }

    /** Replaces the output of the results at {@code positions} by {@code text}. */
    public abstract ObjectNode withResultsCleared(ObjectNode item, Set<Integer> positions, String text);

    /** What any model can read of an item that holds a provider's compaction, if anything. */
    public Optional<ObjectNode> withoutCompaction(ObjectNode item) {
        return Optional.empty();
    }

    /** Whether the provider refuses this compaction item anywhere but at the very start. */
    public boolean compactionMustLead(JsonNode item) {
        return false;
    }

    /** Whether {@code model} may refuse thinking once what came before it has changed. An unknown model may. */
    @Internal
    public boolean bindsThinking(@Nullable String model) {
        return true;
    }

    /** The most images that the provider takes in one request. Gateways serve Claude in every format. */
    @Internal
    public final int mostImages(int contextWindow, @Nullable String model) {
        if (equals(anthropic())
                || (model != null && model.toLowerCase(Locale.ROOT).contains("claude"))) {
            return contextWindow <= 200_000 ? 100 : 600;
        }
        return 500;
    }

    @Override
    public final String toString() {
        return name();
    }

    /** Whether this compaction item needs no user message before it. */
    boolean compactionMayLead(JsonNode item) {
        return true;
    }

    /** Whether the item has a field or a type that only this format uses. */
    abstract boolean isOwnShape(JsonNode item);

    abstract List<Call> calls(JsonNode item);

    abstract List<String> results(JsonNode item);

    Details details(JsonNode item, int images) {
        return images == 0 ? Details.NONE : new Details(images, 0, List.of(), Set.of());
    }

    /** What a result says. */
    JsonNode output(JsonNode result) {
        return result.path("content");
    }

    /** Whether results must come first among consecutive user messages. */
    boolean resultsOpenTheTurn() {
        return false;
    }

    /** Whether a setting is exempt from the rules for the order of messages. */
    boolean allowsSettingAnywhere() {
        return false;
    }

    /** The places in an item whose shape is known, and that clipping must keep. */
    abstract List<Payload> payloads(ObjectNode item);

    /** Results that hold {@code text}, for calls that got none. */
    abstract List<ObjectNode> placeholders(List<Call> calls, String text);

    /** The item as a view shows it, or empty if nothing is left of it. */
    Optional<ObjectNode> repaired(ObjectNode item, Repair repair) {
        if (repair.resultIds().contains(Optional.<String>empty())) {
            return Optional.of(message("user", strayText(item, repair)));
        }
        Content.removeCacheMarks(item);
        return Optional.of(item);
    }

    /** The type of a text part in an item of this role. */
    String textType(String role) {
        return "text";
    }

    boolean hasThinking(JsonNode item) {
        return false;
    }

    boolean needsTidying(JsonNode item) {
        return Content.hasCacheMark(item);
    }

    /** Whether consecutive model items are one response. */
    public boolean splitsResponses() {
        return false;
    }

    /** Whether an instruction may stand between a call and its result. */
    boolean allowsInstructionAmongResults() {
        return false;
    }

    /** Gives each call of one view the id that it is shown with. */
    UnaryOperator<String> callIds() {
        return UnaryOperator.identity();
    }

    /** The role of a message that the provider needs between two items, if any. {@code before} is null at the start. */
    Optional<String> bridge(@Nullable Role before, Role next) {
        return Optional.empty();
    }

    /** A result that has no open call, as text for a user message. */
    final String strayText(JsonNode stray, Repair repair) {
        if (repair.firstEdition()) {
            return FirstEdition.strayText(output(stray));
        }
        List<Part> parts = new ArrayList<>();
        Content.addResult("", output(stray), false, parts);
        return parts.stream()
                .map(part -> part instanceof Part.Media media ? Marks.media(media.kind()) : part.text())
                .collect(Collectors.joining("\n", Marks.STRAY_RESULT + "\n", ""));
    }

    static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new MalformedItemException(otherwise);
        }
    }

    static void requireShape(JsonNode content, String field) {
        if (content.isTextual()) {
            return;
        }
        require(content.isArray(), "`" + field + "` must be a string or a list of parts");
        for (JsonNode part : content) {
            require(part.isObject(), "each part of `" + field + "` must be an object");
        }
    }

    static void addPayload(JsonNode holder, String field, Payload.Kind kind, List<Payload> payloads) {
        if (holder instanceof ObjectNode object && object.hasNonNull(field)) {
            payloads.add(new Payload(object, field, kind));
        }
    }

    static String requiredText(JsonNode holder, String field, String owner) {
        JsonNode value = holder.path(field);
        if (!value.isTextual() || value.textValue().isEmpty()) {
            throw new MalformedItemException(owner + " needs a non-empty string in `" + field + "`");
        }
        return value.textValue();
    }

    /**
     * What a view changes in one item.
     *
     * @param callIds the id to show for each of its calls
     * @param resultIds the id to show for each of its results; empty for one that has no open call
     */
    record Repair(boolean firstEdition, boolean dropThinking, List<String> callIds, List<Optional<String>> resultIds) {}

    /** A field of an item that holds clippable text. */
    record Payload(ObjectNode holder, String field, Kind kind) {
        enum Kind {
            /** A string, or a list of content parts. */
            CONTENT,
            /** A string that holds a JSON object, and must go on doing so. */
            JSON_TEXT,
            /** A JSON value whose shape is kept where that is possible. */
            JSON
        }
    }
}
