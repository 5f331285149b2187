package io.compactor.gateway.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.Named;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.rounds.ListCompaction;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Our compaction item: all that is needed to rebuild a window, in one string. Clients store that string, so its form
 * is a released format:
 *
 * <pre>
 * context-compactor/1 CRC LENGTH
 * the summary, LENGTH bytes of UTF-8
 * {"origin":…,"references":…,"kept":[…],"tail":[…]}
 * </pre>
 *
 * The JSON has a {@code working_state} too, if there is any. CRC is the CRC-32 of all that follows the first line. It detects damage and proves nothing: the content is the
 * client's own input, and is trusted no further than the rest of it.
 *
 * @param kept the hidden items that go before the checkpoint: instructions, requests, open calls, others' compactions
 * @param tail the items that follow it
 */
@Internal
public record CompactionItem(
        Origin origin,
        String summary,
        String references,
        String workingState,
        List<InputItem> kept,
        List<InputItem> tail) {
    private static final String MARKER = "context-compactor/";
    private static final int VERSION = 1;
    private static final Pattern START = Pattern.compile(MARKER + "([1-9]\\d{0,8})\\b");
    private static final Pattern FIRST_LINE = Pattern.compile(MARKER + VERSION + " ([0-9a-f]{8}) (\\d{1,9})\n");

    /** What asked for the item. It tells what a client does with the items before it. */
    public enum Origin implements Named {
        /** The client keeps the messages that came with the item. */
        COMPACT,
        /** The client keeps messages of its own choice, or none. */
        TRIGGER,
        /** The client keeps everything before the item, or nothing. */
        THRESHOLD
    }

    record Rest(
            @Nullable String origin,
            @Nullable String references,

            @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable
            String workingState,

            @Nullable List<RawJson> kept,
            @Nullable List<RawJson> tail) {}

    /** The item for a compaction of {@code items}. It carries other issuers' items along, since no summary covers them. */
    public static CompactionItem of(Origin origin, ListCompaction.Result result, List<InputItem> items) {
        Stream<InputItem> foreign = items.subList(0, result.tailStart()).stream()
                .filter(item -> item.role() == Role.COMPACTION && !result.kept().contains(item.json()));
        // A setting counts only after a provider's compaction item.
        List<InputItem> kept = Stream.concat(result.kept().stream().map(InputItem::of), foreign)
                .filter(item -> !item.isCheckpoint())
                .sorted(Comparator.comparing(item -> item.role() == Role.SETTING))
                .toList();
        List<InputItem> tail = items.subList(result.tailStart(), items.size());
        return new CompactionItem(
                origin,
                result.message().prose(),
                result.message().references(),
                result.message().workingState(),
                kept,
                tail);
    }

    public static boolean isOurs(InputItem item) {
        return item.role() == Role.COMPACTION
                && item.tree().path("encrypted_content").asText().startsWith(MARKER);
    }

    /** Throws {@link OpenAiError} for an item that is damaged or newer than this code. */
    public static CompactionItem decode(String content) {
        Matcher start = START.matcher(content);
        if (start.lookingAt() && Integer.parseInt(start.group(1)) > VERSION) {
            throw refused("has format version " + start.group(1) + ", and this service reads only " + VERSION);
        }
        Matcher line = FIRST_LINE.matcher(content);
        if (!line.lookingAt()) {
            throw damaged();
        }
        byte[] payload = content.substring(line.end()).getBytes(UTF_8);
        int length = Integer.parseInt(line.group(2));
        if (!checksum(payload).equals(line.group(1)) || length >= payload.length) {
            throw damaged();
        }
        try {
            Rest rest = Json.read(Arrays.copyOfRange(payload, length, payload.length), Rest.class);
            if (rest == null || rest.origin() == null || rest.references() == null) {
                throw damaged();
            }
            return new CompactionItem(
                    Named.find(Origin.class, rest.origin()).orElseThrow(CompactionItem::damaged),
                    new String(payload, 0, length, UTF_8),
                    rest.references(),
                    Objects.requireNonNullElse(rest.workingState(), ""),
                    checked(rest.kept()),
                    checked(rest.tail()));
        } catch (IOException | UncheckedIOException | NumberFormatException e) {
            throw damaged();
        }
    }

    String encode() {
        Rest rest = new Rest(origin.wireName(), references, workingState, InputItem.raw(kept), InputItem.raw(tail));
        byte[] payload = (summary + "\n" + new String(Json.bytes(rest), UTF_8)).getBytes(UTF_8);
        return MARKER + VERSION + " " + checksum(payload) + " " + summary.getBytes(UTF_8).length + "\n"
                + new String(payload, UTF_8);
    }

    /** As an output item, with a fresh id. */
    public ObjectNode toJson() {
        return Json.object()
                .put("type", "compaction")
                .put("id", Ids.fresh("cmp_"))
                .put("encrypted_content", encode());
    }

    /** The user message that a model reads in the item's place. */
    InputItem checkpoint() {
        return InputItem.userMessage(new CheckpointMessage(summary, "", "", references, workingState).text());
    }

    private static List<InputItem> checked(@Nullable List<RawJson> raw) {
        if (raw == null || raw.stream().anyMatch(Objects::isNull)) {
            throw damaged();
        }
        List<InputItem> items = raw.stream().map(InputItem::of).toList();
        if (items.stream().anyMatch(item -> !item.tree().isObject() || item.isTrigger() || isOurs(item))) {
            throw damaged();
        }
        return items;
    }

    private static String checksum(byte[] payload) {
        CRC32 crc = new CRC32();
        crc.update(payload);
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }

    private static OpenAiError damaged() {
        return refused("is damaged; send its encrypted_content exactly as it was returned");
    }

    private static OpenAiError refused(String fault) {
        return OpenAiError.invalid(
                "invalid_encrypted_content", ResponsesRequest.INPUT, "A Context Compactor item " + fault + ".");
    }
}
