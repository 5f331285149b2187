package io.compactor.sdk.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The body of a provider's response, read as it passes: its start for a refusal, and all of it for the usage. */
final class Answer extends InputStream {
    private static final int MOST_KEPT_BACK = 1 << 20;

    private final InputStream source;
    private final Reading reading;
    private @Nullable Consumer<JsonNode> report;
    private ByteArrayInputStream keptBack = new ByteArrayInputStream(new byte[0]);
    private @Nullable IOException failure;
    private boolean hasEnded;

    Answer(Reply<?> reply, Consumer<JsonNode> report) {
        this.source = reply.body();
        String type = reply.contentType().toLowerCase(Locale.ROOT);
        // Some servers give a stream no type, or a wrong one.
        this.reading = new Reading(
                type.startsWith("text/event-stream") || (reply.status() / 100 == 2 && !type.contains("json")));
        this.report = reply.status() / 100 == 2 ? report : null;
    }

    /** Keeps the start back until it shows whether the request is refused, and returns what it says. */
    JsonNode opening() {
        ByteArrayOutputStream start = new ByteArrayOutputStream();
        byte[] chunk = new byte[8192];
        try {
            while (reading.opening() == null && !reading.isOver() && start.size() < MOST_KEPT_BACK) {
                start.write(chunk, 0, Math.max(0, pass(chunk, 0, chunk.length)));
            }
        } catch (IOException e) {
            // The caller meets it where it would have without the wrapper.
            failure = e;
        }
        keptBack = new ByteArrayInputStream(start.toByteArray());
        return Objects.requireNonNullElse(reading.opening(), MissingNode.getInstance());
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (keptBack.available() == 0 && failure != null) {
            throw failure;
        }
        int count = keptBack.available() > 0 ? keptBack.read(into, offset, length) : pass(into, offset, length);
        // The report goes before the last event, after which the caller may leave or start its next call.
        Consumer<JsonNode> once = report;
        if (once != null && reading.isOver() && !reading.usage().isEmpty()) {
            report = null;
            once.accept(reading.usage());
        }
        return count;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    private int pass(byte[] into, int offset, int length) throws IOException {
        int count = hasEnded ? -1 : source.read(into, offset, length);
        hasEnded = count < 0;
        if (hasEnded) {
            reading.end();
        } else {
            reading.add(into, offset, count);
        }
        return count;
    }

    @Override
    public void close() throws IOException {
        source.close();
    }
}
