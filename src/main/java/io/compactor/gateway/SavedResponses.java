package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.gateway.wire.Ids;
import io.compactor.gateway.wire.InputItem;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.gateway.wire.ResponsesRequest;
import io.compactor.records.Event;
import io.compactor.records.Limits;
import io.compactor.session.SessionReader;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps the output of each compacted response as the items of an expiring session. The response's id is random. The
 * ids of its events start with a hash of the session's id and all its items, so a session that was half written, added
 * to or copied is not taken for a response.
 */
record SavedResponses(Duration retention, Limits limits) {
    private static final String PREFIX = "resp_cc";
    private static final Pattern OUR_ID = Pattern.compile(PREFIX + "[0-9a-f]{48}");

    /** The type of the items that hold, in base64, an item that is too large for one event. */
    private static final String PIECE = "compactor.piece";

    /** What 0.1.0 saved: this JSON after its hash, cut into the texts of messages. */
    private record SavedAsText(List<RawJson> output) {}

    static boolean isOurs(String id) {
        return OUR_ID.matcher(id).matches();
    }

    /** An id that cannot be guessed, and that no upstream would give. */
    static String newId() {
        return PREFIX + Ids.hash(List.of(Ids.fresh("").getBytes(UTF_8)));
    }

    /** Returns once the response is durable. */
    void save(GatewaySessions sessions, String id, List<InputItem> output) {
        List<RawJson> items =
                output.stream().flatMap(item -> fitting(item.json()).stream()).toList();
        Event.Builder event = Event.builder(Event.Type.APPEND).policy(GatewaySessions.passivePolicy(retention));
        sessions.append(nameOf(id), seal(sessions, id, items) + "-", event, items);
    }

    /** Throws {@link OpenAiError} unless this caller's tenant has the response. */
    List<InputItem> load(GatewaySessions sessions, String id) {
        List<SessionReader.Original> stored = isOurs(id) ? sessions.items(nameOf(id)) : List.of();
        List<RawJson> items = stored.stream().map(SessionReader.Original::item).toList();
        boolean sealed =
                !stored.isEmpty() && String.valueOf(stored.get(0).eventId()).startsWith(seal(sessions, id, items));
        return sealed ? joined(items) : savedAsText(sessions, id, items);
    }

    private List<RawJson> fitting(RawJson item) {
        int room = Math.max(256, limits.maxEventBytes() - GatewaySessions.EVENT_FRAME_BYTES);
        if (item.length() <= room) {
            return List.of(item);
        }
        List<RawJson> pieces = new ArrayList<>();
        for (int from = 0, to; from < item.length(); from = to) {
            to = Math.min(item.length(), from + room / 2);
            pieces.add(RawJson.of(Json.object()
                    .put("type", PIECE)
                    .put("data", Arrays.copyOfRange(item.bytes(), from, to))
                    .put("last", to == item.length())));
        }
        return pieces;
    }

    private static List<InputItem> joined(List<RawJson> stored) {
        List<InputItem> items = new ArrayList<>();
        ByteArrayOutputStream pieces = new ByteArrayOutputStream();
        for (RawJson json : stored) {
            InputItem item = InputItem.of(json);
            if (!item.tree().path("type").asText().equals(PIECE)) {
                items.add(item);
                continue;
            }
            pieces.writeBytes(
                    Base64.getDecoder().decode(item.tree().path("data").asText()));
            if (item.tree().path("last").asBoolean()) {
                items.add(InputItem.of(new RawJson(pieces.toByteArray())));
                pieces.reset();
            }
        }
        return items;
    }

    private static List<InputItem> savedAsText(GatewaySessions sessions, String id, List<RawJson> messages) {
        String text = messages.stream()
                .map(message -> message.tree().path("content").asText())
                .collect(Collectors.joining());
        int start = Math.max(0, text.indexOf('{'));
        RawJson json = RawJson.of(text.substring(start));
        if (!text.substring(0, start).equals(seal(sessions, id, List.of(json)))) {
            throw notFound(id);
        }
        try {
            return Json.read(json.bytes(), SavedAsText.class).output().stream()
                    .map(InputItem::of)
                    .toList();
        } catch (IOException e) {
            throw notFound(id);
        }
    }

    private static String seal(GatewaySessions sessions, String id, List<RawJson> values) {
        byte[] session = sessions.idOf(nameOf(id)).getBytes(UTF_8);
        return Ids.hash(Stream.concat(Stream.of(session), values.stream().map(RawJson::bytes))
                .toList());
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
