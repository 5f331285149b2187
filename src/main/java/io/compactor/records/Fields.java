package io.compactor.records;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.records.cost.Rates;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Typed reads of a JSON object's fields, which refuse a wrong value by the field's name. Null reads as absent. */
@Internal
public record Fields(JsonNode object, Refusal.Code code) {
    public void allowOnly(Collection<String> known, String owner) {
        object.fieldNames().forEachRemaining(name -> {
            if (!known.contains(name)) {
                throw new Refusal(Refusal.Code.UNKNOWN_FIELD, Refusal.quoted(name) + " is not a field of " + owner);
            }
        });
    }

    public Optional<JsonNode> value(String name) {
        JsonNode value = object.get(name);
        return value == null || value.isNull() ? Optional.empty() : Optional.of(value);
    }

    public Optional<Long> whole(String name, long least, long most) {
        return value(name).map(value -> whole(name, value, least, most));
    }

    long whole(String name, JsonNode value, long least, long most) {
        boolean fits = value.isNumber() && value.canConvertToLong() && value.canConvertToExactIntegral();
        if (!fits || value.longValue() < least || value.longValue() > most) {
            throw wrong(
                    name,
                    "a whole number "
                            + (most == Long.MAX_VALUE ? "of at least " + least : "from " + least + " to " + most));
        }
        return value.longValue();
    }

    Optional<Integer> count(String name, int least, int most) {
        return whole(name, least, most).map(Long::intValue);
    }

    Optional<Boolean> flag(String name) {
        return value(name).map(value -> {
            if (!value.isBoolean()) {
                throw wrong(name, "true or false");
            }
            return value.booleanValue();
        });
    }

    public Optional<String> text(String name, int longest) {
        return value(name).map(value -> text(name, value, longest));
    }

    private String text(String name, JsonNode value, int longest) {
        String text = value.isTextual() ? value.textValue() : "";
        if (text.isEmpty() || text.codePointCount(0, text.length()) > longest) {
            throw wrong(name, "a string of 1 to " + longest + " characters");
        }
        return text;
    }

    /** Free text, where a blank string says nothing. */
    Optional<String> prose(String name, int longest) {
        return value(name)
                .filter(value -> !value.isTextual() || !value.textValue().isBlank())
                .map(value -> text(name, value, longest));
    }

    Optional<List<String>> names(String name, int most, int longest) {
        return value(name).map(value -> {
            if (!value.isArray() || value.size() > most) {
                throw wrong(name, "a list of at most " + most + " strings");
            }
            List<String> names = new ArrayList<>();
            value.forEach(element -> names.add(text(name, element, longest)));
            return List.copyOf(names);
        });
    }

    Optional<Duration> duration(String name) {
        return value(name)
                .map(value -> Durations.parse(value.isTextual() ? value.textValue() : "")
                        .filter(duration -> duration.toMillis() > 0)
                        .orElseThrow(() -> wrong(name, Durations.EXPECTED)));
    }

    Optional<Rates> prices(String name) {
        return value(name).map(value -> Rates.in(value).orElseThrow(() -> wrong(name, Rates.EXPECTED)));
    }

    public Refusal wrong(String name, String expected) {
        return new Refusal(code, "`" + name + "` must be " + expected);
    }
}
