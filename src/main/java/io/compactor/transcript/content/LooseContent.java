package io.compactor.transcript.content;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Part;
import io.compactor.transcript.tokens.MediaCost;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The text and the media at any depth of a value whose shape is not known, as {@link StringKinds} tells them apart. */
public final class LooseContent {
    public final List<String> texts = new ArrayList<>();
    final List<Part.Media> media = new ArrayList<>();
    /** Whether it holds ciphertext. */
    public boolean sealed;

    public static LooseContent of(JsonNode value) {
        LooseContent content = new LooseContent();
        content.add(value, "", value, false);
        return content;
    }

    public static LooseContent ofField(JsonNode holder, String key) {
        LooseContent content = new LooseContent();
        content.add(holder, key, holder.path(key), false);
        return content;
    }

    static LooseContent ofOtherFields(JsonNode holder, Set<String> known) {
        LooseContent content = new LooseContent();
        content.addFields(holder, known, false);
        return content;
    }

    public String text() {
        return String.join("\n", texts);
    }

    /** Adds the text, if there is any, as a part of this type, and then the media. */
    public void addTo(List<Part> parts, String type) {
        if (!texts.isEmpty()) {
            parts.add(new Part.Unknown(type, text()));
        }
        parts.addAll(media);
    }

    /** {@code priced} says that the value lies in a media part whose cost is already counted. */
    private void add(JsonNode holder, String key, JsonNode value, boolean priced) {
        if (value.isTextual()) {
            addString(holder, key, value.textValue(), priced);
        } else if (value.isArray()) {
            value.forEach(element -> add(holder, key, element, priced));
        } else if (value.isObject()) {
            Optional<Part.Media> part = priced ? Optional.empty() : MediaCost.of(value);
            part.ifPresent(media::add);
            addFields(value, Set.of(), priced || part.isPresent());
        }
    }

    private void addFields(JsonNode holder, Set<String> known, boolean priced) {
        for (Map.Entry<String, JsonNode> field : holder.properties()) {
            if (!known.contains(field.getKey()) && StringKinds.isShown(field.getKey())) {
                add(holder, field.getKey(), field.getValue(), priced);
            }
        }
    }

    private void addString(JsonNode holder, String key, String value, boolean priced) {
        StringKinds.Kind kind = StringKinds.kind(holder, key, value);
        boolean source = priced && (key.endsWith("url") || key.endsWith("data")) && value.indexOf(' ') < 0;
        if (kind == StringKinds.Kind.TEXT && !source && !value.isEmpty()) {
            texts.add(value);
        } else if (kind == StringKinds.Kind.ENCODED && !priced) {
            Optional<Part.Media> found = MediaCost.ofEncoded(holder, key, value);
            found.ifPresent(media::add);
            sealed |= found.isEmpty();
        }
    }
}
