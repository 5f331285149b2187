package io.compactor.cli.config;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.InputCoercionException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonMappingException.Reference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.CommandFailure;
import io.compactor.records.Durations;
import io.compactor.records.Refusal;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Binds settings to their records, and words each mistake as one line that names the key and quotes no value. */
public final class SettingBinder {
    static final ObjectMapper MAPPER = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .enable(DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .addModule(new SimpleModule().addDeserializer(Duration.class, new DurationReader()))
            .build();

    private final JsonNode root;

    /** Throws {@link CommandFailure} for the first key that the schema does not have. */
    public SettingBinder(SettingTree given) {
        root = given.root();
        refuseUnknownKeys(root, Variables.SCHEMA, "");
    }

    /** An absent section takes all its defaults. */
    public <T> T bind(String key, Class<T> type) {
        return bind(key, root.path(key), type);
    }

    public <T> Map<String, T> bindEach(String key, Class<T> type) {
        return bind(key, ObjectNode.class)
                .propertyStream()
                .collect(Collectors.toUnmodifiableMap(
                        Map.Entry::getKey, entry -> bind(key + "." + entry.getKey(), entry.getValue(), type)));
    }

    /** Binds a record that has no defaults of its own. */
    public <T> T bindOver(String key, T defaults, Class<T> type) {
        ObjectNode given = bind(key, ObjectNode.class)
                .deepCopy()
                .removeIf(value -> value.isNull() || "".equals(value.textValue()));
        ObjectNode fields = MAPPER.valueToTree(defaults);
        return bind(key, fields.setAll(given), type);
    }

    /** Jackson reports an unknown key only after the record has complained of the key that was meant. */
    private static void refuseUnknownKeys(JsonNode value, JsonNode schema, String path) {
        for (int i = 0; value.isArray() && i < value.size(); i++) {
            refuseUnknownKeys(value.get(i), schema.path("items"), path + "[" + i + "]");
        }
        JsonNode known = schema.path("properties");
        JsonNode others = schema.path("additionalProperties");
        for (Map.Entry<String, JsonNode> field : value.properties()) {
            String key = path.isEmpty() ? field.getKey() : path + "." + field.getKey();
            if (!known.has(field.getKey()) && others.isBoolean() && !others.booleanValue()) {
                throw CommandFailure.badSetting(Refusal.quoted(key) + " is not a setting; "
                        + (path.isEmpty() ? "the top level" : "`" + path + "`") + " has "
                        + known.propertyStream().map(Map.Entry::getKey).collect(Collectors.joining(", ")));
            }
            refuseUnknownKeys(field.getValue(), known.has(field.getKey()) ? known.get(field.getKey()) : others, key);
        }
    }

    private static <T> T bind(String key, JsonNode value, Class<T> type) {
        try {
            return MAPPER.treeToValue(value.isMissingNode() || value.isNull() ? Json.object() : value, type);
        } catch (JsonProcessingException e) {
            throw CommandFailure.badSetting(describe(key, e));
        }
    }

    private static String describe(String section, JsonProcessingException failure) {
        String key = (failure instanceof JsonMappingException mapping ? mapping.getPath() : List.<Reference>of())
                .stream()
                        .map(step ->
                                step.getFieldName() != null ? "." + step.getFieldName() : "[" + step.getIndex() + "]")
                        .collect(Collectors.joining("", "`" + section, "`"));
        if (failure instanceof MismatchedInputException mismatch && mismatch.getTargetType() != null) {
            return key + " must be " + expected(mismatch.getTargetType());
        }
        if (failure.getCause() instanceof InputCoercionException) {
            return key + " is too large";
        }
        Throwable cause = failure.getCause();
        return "in " + key + ": " + (cause != null ? cause.getMessage() : failure.getOriginalMessage());
    }

    private static String expected(Class<?> type) {
        if (type.isEnum()) {
            return Arrays.stream(type.getEnumConstants())
                    .map(constant -> MAPPER.valueToTree(constant).asText())
                    .collect(Collectors.joining(", ", "one of ", ""));
        }
        if (Collection.class.isAssignableFrom(type)) {
            return "a list";
        }
        return switch (type.getSimpleName()) {
            case "Duration" -> Durations.EXPECTED;
            case "int", "long", "Integer", "Long" -> "a whole number";
            case "double", "Double" -> "a number";
            case "boolean", "Boolean" -> "true or false";
            case "String", "Path" -> "a string";
            case "URI" -> "a URL";
            default -> "a mapping";
        };
    }

    private static final class DurationReader extends JsonDeserializer<Duration> {
        @Override
        public Duration deserialize(JsonParser in, DeserializationContext context) throws IOException {
            return Durations.parse(in.getText())
                    .orElseThrow(() -> MismatchedInputException.from(in, Duration.class, Durations.EXPECTED));
        }
    }
}
