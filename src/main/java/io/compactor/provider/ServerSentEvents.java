package io.compactor.provider;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.Json;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Divides the bytes of a server-sent event stream into frames, wherever its chunks and however its lines end. */
@Internal
public final class ServerSentEvents {
    private ByteArrayOutputStream frame = new ByteArrayOutputStream();
    private boolean lineIsEmpty = true;
    private boolean afterReturn;

    /** The frames that {@code chunk} completes, each with the empty line that ends it. */
    public List<byte[]> add(byte[] chunk) {
        List<byte[]> frames = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < chunk.length; i++) {
            boolean restOfLineEnd = afterReturn && chunk[i] == '\n';
            afterReturn = chunk[i] == '\r';
            if (restOfLineEnd) {
                continue;
            }
            boolean endsLine = afterReturn || chunk[i] == '\n';
            if (endsLine && lineIsEmpty) {
                int end = afterReturn && i + 1 < chunk.length && chunk[i + 1] == '\n' ? i + 2 : i + 1;
                frame.write(chunk, start, end - start);
                frames.add(frame.toByteArray());
                frame = new ByteArrayOutputStream(); // A reset would keep the room of the largest frame.
                start = end;
            }
            lineIsEmpty = endsLine;
        }
        frame.write(chunk, start, chunk.length - start);
        return frames;
    }

    /** The bytes of a frame that has not ended. */
    public byte[] unfinished() {
        return frame.toByteArray();
    }

    public int unfinishedBytes() {
        return frame.size();
    }

    /** The JSON object in a frame's data lines, if they hold one. */
    public static Optional<ObjectNode> eventIn(byte[] frame) {
        return Json.objectIn(dataIn(frame));
    }

    /** The text of a frame's data lines. */
    public static String dataIn(byte[] frame) {
        return new String(frame, UTF_8)
                .replace("\uFEFF" + "data:", "data:")
                .lines()
                .filter(line -> line.startsWith("data:"))
                .map(line -> line.substring("data:".length()))
                .collect(Collectors.joining("\n"))
                .strip();
    }
}
