package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Limits;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Keeps the output of compacted responses, each as an expiring session. The session holds the output's JSON as text, in
 * as many events as it takes. The id is random. A hash of the session's id and the JSON comes first in the text, so a
 * session that was half written, added to or copied is not taken for a response.
 */
final class SavedResponses {
    private static final String PREFIX = "resp_cc";
    private static final Pattern OUR_ID = Pattern.compile(PREFIX + "[0-9a-f]{48}");
    private static final int EVENT_FRAME_BYTES = 512;
    private static final int MOST_BYTES_PER_CHAR = 6;

    private final Duration retention;
    private final int charsPerEvent;

    record Saved(List<RawJson> output) {}

    SavedResponses(Duration retention, Limits limits) {
        this.retention = retention;
        this.charsPerEvent = Math.max(1, (limits.maxEventBytes() - EVENT_FRAME_BYTES) / MOST_BYTES_PER_CHAR);
    }

    static boolean isOurs(String id) {
        return OUR_ID.matcher(id).matches();
    }

    /** An id that cannot be guessed, and that no upstream would give. */
    static String newId() {
        return PREFIX + Ids.hash(List.of(Ids.fresh("").getBytes(UTF_8)));
    }

    /** Returns the response's id once it is durable. */
    String save(SessionAccess access, List<InputItem> output) {
        String id = newId();
        save(access, id, output);
        return id;
    }

    void save(SessionAccess access, String id, List<InputItem> output) {
        String json = new String(Json.bytes(new Saved(InputItem.raw(output))), UTF_8);
        String text = seal(access, id, json) + json;
        for (int at = 0; at < text.length(); at += charsPerEvent) {
            String part = text.substring(at, Math.min(text.length(), at + charsPerEvent));
            access.submit(
                    nameOf(id),
                    Map.of(
                            "event_id",
                            "part-" + at,
                            "format",
                            "responses",
                            "policy",
                            SessionAccess.passivePolicy(retention),
                            "items",
                            List.of(Json.object().put("role", "assistant").put("content", part))));
        }
    }

    /** Throws {@link OpenAiError} unless this caller's tenant has the response. */
    List<InputItem> load(SessionAccess access, String id) {
        String text = isOurs(id) ? text(access, id) : "";
        int start = text.indexOf('{');
        if (start < 0 || !text.substring(0, start).equals(seal(access, id, text.substring(start)))) {
            throw notFound(id);
        }
        try {
            return Json.read(text.substring(start).getBytes(UTF_8), Saved.class).output().stream()
                    .map(InputItem::of)
                    .toList();
        } catch (IOException e) {
            throw notFound(id);
        }
    }

    private static String text(SessionAccess access, String id) {
        StringBuilder text = new StringBuilder();
        long after = 0;
        JsonNode page;
        do {
            page = access.items(nameOf(id), after);
            for (JsonNode row : page.path("data")) {
                text.append(row.at("/item/content").asText());
                after = row.path("seq").asLong();
            }
        } while (page.path("has_more").asBoolean());
        return text.toString();
    }

    private static String seal(SessionAccess access, String id, String json) {
        return Ids.hash(List.of(access.idOf(nameOf(id)).getBytes(UTF_8), json.getBytes(UTF_8)));
    }

    private static String nameOf(String id) {
        return "responses/" + id;
    }

    private static OpenAiError notFound(String id) {
        return OpenAiError.invalid(
                "previous_response_not_found",
                ResponsesRequest.PREVIOUS,
                "Previous response with id '" + Clip.chars(id, 128, "…") + "' not found.");
    }
}
