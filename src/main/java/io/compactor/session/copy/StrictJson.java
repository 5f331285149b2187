package io.compactor.session.copy;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.exc.StreamReadException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import io.compactor.records.Refusal;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.io.IOException;
import java.util.stream.Collectors;

/** Binds a sender's JSON to a record, and refuses what does not fit by the field's name. Jackson's messages may quote an item. */
final class StrictJson {
    private static final ObjectMapper MAPPER = Json.MAPPER
            .copy()
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .setDefaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL));

    private StrictJson() {}

    /** Throws {@link Refusal}. */
    static <T> T read(byte[] json, Class<T> type) {
        try {
            return MAPPER.readerFor(type).withAttribute(RawJson.class, json).readValue(json);
        } catch (UnrecognizedPropertyException unknown) {
            throw new Refusal(Refusal.Code.UNKNOWN_FIELD, fieldOf(unknown) + " is not a field of an import");
        } catch (IOException | NumberFormatException e) {
            if (e instanceof StreamConstraintsException || e.getCause() instanceof StreamConstraintsException) {
                throw new Refusal(
                        Refusal.Code.TOO_DEEP,
                        "the JSON is nested too deep, or has a number or a key that is too long");
            }
            if (e instanceof JsonMappingException wrong && !(e.getCause() instanceof StreamReadException)) {
                throw new Refusal(Refusal.Code.INVALID_FIELD, fieldOf(wrong) + " has a value that it cannot take");
            }
            throw new Refusal(Refusal.Code.INVALID_JSON, "the JSON is broken, or is not UTF-8");
        }
    }

    private static String fieldOf(JsonMappingException failure) {
        return Refusal.quoted(failure.getPath().stream()
                .map(step -> step.getFieldName() == null ? String.valueOf(step.getIndex()) : step.getFieldName())
                .collect(Collectors.joining(".")));
    }
}
