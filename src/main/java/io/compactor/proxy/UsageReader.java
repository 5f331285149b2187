package io.compactor.proxy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.async.ByteArrayFeeder;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import io.compactor.provider.ServerSentEvents;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Picks {@code usage} out of an answer as it passes, and holds no more of it than one event or one string. */
abstract sealed class UsageReader {
    /** Reading is given up at a longer event or string. */
    private static final int MOST_HELD = 32 << 20;

    private final ObjectNode usage = Json.object();
    private boolean ended;

    static UsageReader of(boolean isStream) {
        return isStream ? new OfEvents() : new OfDocument();
    }

    /** Takes the next chunk, and returns whether a client that has it would take the answer for complete. */
    final boolean add(byte[] chunk) {
        try {
            ended = ended || read(chunk);
        } catch (IOException | NumberFormatException unreadable) {
            ended = true;
        }
        return ended;
    }

    final Optional<JsonNode> usage() {
        return usage.isEmpty() ? Optional.empty() : Optional.of(usage);
    }

    /** How many of the last bytes that were added make the answer complete, or follow those that do. */
    int closingBytes() {
        return Integer.MAX_VALUE;
    }

    abstract boolean read(byte[] chunk) throws IOException;

    /** Anthropic's figures are cumulative, and a later event leaves out, or gives as 0, those that have not changed. */
    final void merge(JsonNode later) {
        later.forEachEntry((name, value) -> {
            if (!value.isNull() && !(value.isNumber() && value.asLong() == 0 && usage.has(name))) {
                usage.set(name, value);
            }
        });
    }

    private static final class OfEvents extends UsageReader {
        private static final Set<String> LAST =
                Set.of("message_stop", "response.completed", "response.incomplete", "response.failed");

        private ServerSentEvents frames = new ServerSentEvents();
        private int closing;

        @Override
        int closingBytes() {
            return closing + frames.unfinishedBytes();
        }

        @Override
        boolean read(byte[] chunk) {
            boolean last = false;
            for (byte[] frame : frames.add(chunk)) {
                String data = ServerSentEvents.dataIn(frame);
                last |= data.equals("[DONE]");
                if (data.contains("\"usage\"") || data.contains("message_stop")) {
                    JsonNode event = Json.objectIn(data).orElseGet(Json::object);
                    Stream.of(event.path("message"), event.path("response"), event)
                            .forEach(holder -> merge(holder.path("usage")));
                    last |= LAST.contains(event.path("type").asText(""));
                }
                closing += last ? frame.length : 0;
            }
            if (frames.unfinishedBytes() > MOST_HELD) {
                frames = new ServerSentEvents();
            }
            return last;
        }
    }

    private static final class OfDocument extends UsageReader {
        private static final JsonFactory PARSERS = JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxStringLength(MOST_HELD)
                        .build())
                .build();

        private @Nullable JsonParser parser;
        private @Nullable TokenBuffer found;

        @Override
        boolean read(byte[] chunk) throws IOException {
            if (parser == null) {
                parser = PARSERS.createNonBlockingByteArrayParser();
            }
            JsonParser in = parser;
            ((ByteArrayFeeder) in.getNonBlockingInputFeeder()).feedInput(chunk, 0, chunk.length);
            for (JsonToken token = in.nextToken(); token != JsonToken.NOT_AVAILABLE; token = in.nextToken()) {
                int depth = in.getParsingContext().getNestingDepth();
                if (depth == 2 && token == JsonToken.START_OBJECT && "usage".equals(in.currentName())) {
                    found = new TokenBuffer(Json.MAPPER, false);
                }
                if (found != null) {
                    found.copyCurrentEvent(in);
                    if (depth == 1) {
                        merge(Json.MAPPER.readTree(found.asParser()));
                        found = null;
                    }
                }
                if (depth == 0) {
                    return true;
                }
            }
            return false;
        }
    }
}
