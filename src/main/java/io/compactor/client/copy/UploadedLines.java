package io.compactor.client.copy;

import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.session.copy.Line;
import io.compactor.session.state.Appender;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The lines of a body that arrives in pieces. An object may also take several lines, as {@code jq} prints it. */
@Internal
public final class UploadedLines implements Import.Source {
    private static final byte[] BYTE_ORDER_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

    private final Supplier<CompletableFuture<byte[]>> pieces;
    private final Limits limits;
    private final Executor threads;
    private final ByteArrayOutputStream object = new ByteArrayOutputStream();
    private int depth;
    private boolean inString;
    private boolean escaped;
    private long lineNumber = 1;
    private long startLine = 1;
    private boolean begun;

    private @Nullable Format format;
    private boolean isExport;
    private boolean ended;
    private long items;
    private @Nullable Line previous;

    /** {@code pieces} gives an empty one at the end. */
    public UploadedLines(Supplier<CompletableFuture<byte[]>> pieces, Limits limits, Executor threads) {
        this.pieces = pieces;
        this.limits = limits;
        this.threads = threads;
    }

    /** A retry is known before its body is read. */
    @Override
    public String requestHash() {
        return "import";
    }

    @Override
    public CompletableFuture<Boolean> next(Consumer<Line> lines) {
        return pieces.get().thenApplyAsync(piece -> take(piece, lines), threads);
    }

    private boolean take(byte[] piece, Consumer<Line> lines) {
        try {
            boolean marked = !begun && Arrays.mismatch(piece, BYTE_ORDER_MARK) == BYTE_ORDER_MARK.length;
            split(marked ? Arrays.copyOfRange(piece, BYTE_ORDER_MARK.length, piece.length) : piece, lines);
            begun = true;
            if (piece.length == 0 && (depth > 0 || format == null || (isExport && !ended))) {
                throw new Refusal(
                        Refusal.Code.INVALID_JSON,
                        format == null && depth == 0 ? "the body is empty" : "the body ends too early");
            }
            return piece.length > 0;
        } catch (Refusal refusal) {
            throw new Refusal(refusal.code(), "line " + startLine + ": " + refusal.reason());
        }
    }

    private void split(byte[] piece, Consumer<Line> lines) {
        int start = 0;
        for (int i = 0; i < piece.length; i++) {
            byte next = piece[i];
            lineNumber += next == '\n' ? 1 : 0;
            if (depth == 0 && (next < 0 || next > ' ')) {
                startLine = lineNumber;
                start = i;
                depth = 1;
                if (next != '{') {
                    throw new Refusal(
                            Refusal.Code.INVALID_JSON, "it must be a JSON object in UTF-8, such as {\"items\": […]}");
                }
            } else if (depth > 0 && closes(next)) {
                keep(piece, start, i + 1);
                accept(Line.read(object.toByteArray()), lines);
                object.reset();
            }
        }
        if (depth > 0) {
            keep(piece, start, piece.length);
        }
    }

    /** Follows strings and braces only. The parser judges the rest. */
    private boolean closes(byte next) {
        if (inString) {
            inString = escaped || next != '"';
            escaped = !escaped && next == '\\';
        } else {
            inString = next == '"';
            depth += next == '{' ? 1 : next == '}' ? -1 : 0;
        }
        return depth == 0;
    }

    private void keep(byte[] piece, int from, int until) {
        if ((long) object.size() + until - from > 2L * limits.maxRecordBytes()) {
            throw new Refusal(
                    Refusal.Code.TOO_LARGE, "it is longer than twice max_record_bytes; give its items several lines");
        }
        object.write(piece, from, until - from);
    }

    private void accept(Line line, Consumer<Line> lines) {
        require(line.type() == null || line.type().equals("append"), "an import takes no event but `append`");
        require(!ended, "it follows the line with `end`");
        require(
                line.export() == null || format == null,
                "only the first line may have `export`; import one session a call");
        require(
                line.export() == null || line.export() == Line.VERSION,
                "`export` must be 1; this service is older than the file");
        require(
                line.seq() == null || line.seq() == items + 1,
                "`seq` must be " + (items + 1) + "; a line is missing or repeated");
        Format first = Objects.requireNonNullElse(format, Objects.requireNonNullElse(line.format(), Format.chat()));
        if (line.format() != null && !line.format().equals(first)) {
            throw new Refusal(
                    Refusal.Code.WRONG_FORMAT,
                    "`format` is " + line.format() + ", and the first line made it " + first);
        }
        Appender.read(
                first,
                line.appended(),
                line.appended().stream().map(RawJson::tree).toList(),
                "items",
                "the session's");
        format = first;
        isExport |= line.export() != null;
        ended = Objects.equals(line.end(), true);
        // A log of events may hold a retry.
        if (line.eventId() == null || !line.equals(previous)) {
            items += line.appended().size();
            lines.accept(line);
        }
        previous = line;
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new Refusal(Refusal.Code.INVALID_FIELD, otherwise);
        }
    }
}
