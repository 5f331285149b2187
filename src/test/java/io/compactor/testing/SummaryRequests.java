package io.compactor.testing;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.SummarizerSettings;
import io.compactor.records.CompactionRequest;
import io.compactor.records.Durations;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;

/** Requests and summarizer settings for tests, each given as the fields that differ, in relaxed JSON. */
public final class SummaryRequests {
    private static final ObjectMapper RELAXED = Json.MAPPER
            .copy()
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES.mappedFeature())
            .enable(JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES.mappedFeature())
            .registerModule(new SimpleModule().addDeserializer(Duration.class, new JsonDeserializer<>() {
                @Override
                public Duration deserialize(JsonParser in, DeserializationContext context) throws IOException {
                    return Durations.parse(in.getText()).orElseThrow();
                }
            }));

    private SummaryRequests() {}

    public static ObjectNode object(String fields) {
        try {
            return (ObjectNode) RELAXED.readTree("{" + fields + "}");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static SummarizerSettings settings(String url, String fields) {
        ObjectNode settings = object("model: 'stand-in', timeout: '60s'").put("base_url", url);
        return RELAXED.convertValue(settings.setAll(object(fields)), SummarizerSettings.class);
    }

    public static ObjectNode requestJson(String fields) {
        return object("""
                schema_version: 1, session_id: 's', incarnation: 0, request_id: 'r', attempt: 1, kind: 'history',
                range: {from: 1, to: 2}, format: 'chat', summarizer: 'default', seqs: [1, 2],
                items: [{role: 'user', content: 'Fix the rounding bug.'}, {role: 'assistant', content: 'It is fixed.'}],
                ends_mid_turn: false, max_tokens: 1000, target_tokens: 700, metadata: {team: 'billing'},
                created_at: '2026-01-01T00:00:00Z'""").setAll(object(fields));
    }

    public static CompactionRequest request(String fields) {
        try {
            return Json.read(Json.bytes(requestJson(fields)), CompactionRequest.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
