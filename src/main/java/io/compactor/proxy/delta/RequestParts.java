package io.compactor.proxy.delta;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A provider's request as its top-level fields and its items, each with the bytes that it came with. The requests of
 * one conversation share the parts that they have in common.
 *
 * @param fields all but the list of items
 * @param items null if the request has no such list
 */
@Internal
public record RequestParts(
        Format format,
        Map<String, RawJson> fields,
        @Nullable List<RawJson> items) {
    /** Takes a JSON object. The answer is empty if that has a key twice, or a string that is not valid. */
    public static Optional<RequestParts> of(Format format, byte[] request) {
        Map<String, RawJson> fields = new LinkedHashMap<>();
        List<RawJson> items = null;
        try (JsonParser in = Json.MAPPER.createParser(request)) {
            in.nextToken();
            for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                boolean isList = name.equals(listName(format));
                if (fields.containsKey(name) || (isList && items != null)) {
                    return Optional.empty();
                }
                if (in.nextToken() == JsonToken.START_ARRAY && isList) {
                    items = new ArrayList<>();
                    while (in.nextToken() != JsonToken.END_ARRAY) {
                        items.add(valueAt(in, request));
                    }
                } else {
                    fields.put(name, valueAt(in, request));
                }
            }
        } catch (IOException e) {
            return Optional.empty();
        }
        return Optional.of(new RequestParts(format, fields, items));
    }

    private static RawJson valueAt(JsonParser in, byte[] request) throws IOException {
        int start = (int) in.currentTokenLocation().getByteOffset();
        in.skipChildren().finishToken();
        return new RawJson(
                Arrays.copyOfRange(request, start, (int) in.currentLocation().getByteOffset()));
    }

    private static String listName(Format format) {
        return format.equals(Format.responses()) ? "input" : "messages";
    }

    /** The whole request, of which this one leaves out {@code delta}. Throws {@link Refusal}. */
    public RequestParts after(RequestParts earlier, Delta delta) {
        if (!format.equals(earlier.format)) {
            throw wrong("`format` must be " + earlier.format + ", as in the request that `since` answered");
        }
        Map<String, RawJson> all = new LinkedHashMap<>(fields);
        for (String name : delta.same()) {
            RawJson value = earlier.fields.get(name);
            if (value == null || fields.containsKey(name) || (items != null && name.equals(listName(format)))) {
                throw wrong("`same` names " + Refusal.quoted(name) + ", but may name only fields that this request"
                        + " leaves out and the one that `since` answered had, other than the list of items");
            }
            all.put(name, value);
        }
        if (delta.itemsFrom() == 0) {
            return new RequestParts(format, all, items);
        }
        if (items == null) {
            throw wrong("with `items_from`, the request must have the list `" + listName(format) + "`, even if empty");
        }
        if (delta.itemsFrom() > earlier.listed().size()) {
            throw wrong("`items_from` may be at most " + earlier.listed().size()
                    + ", the number of items in the request that `since` answered");
        }
        return new RequestParts(
                format,
                all,
                Stream.concat(earlier.listed().stream().limit(delta.itemsFrom()), items.stream())
                        .toList());
    }

    public RequestParts without(Delta delta) {
        Map<String, RawJson> rest = new LinkedHashMap<>(fields);
        delta.same().forEach(rest::remove);
        return new RequestParts(format, rest, items == null ? null : items.subList(delta.itemsFrom(), items.size()));
    }

    public byte[] json() {
        Map<String, Object> all = new LinkedHashMap<>(fields);
        if (items != null) {
            all.put(listName(format), items);
        }
        return Json.bytes(all);
    }

    /** About the length of {@link #json}. */
    public long length() {
        return values().mapToLong(value -> value.length() + 1).sum()
                + fields.keySet().stream().mapToLong(String::length).sum();
    }

    List<RawJson> listed() {
        return items == null ? List.of() : items;
    }

    Stream<RawJson> values() {
        return Stream.concat(fields.values().stream(), listed().stream());
    }

    private static Refusal wrong(String message) {
        return new Refusal(Refusal.Code.INVALID_FIELD, message);
    }
}
