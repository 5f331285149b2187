package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.luben.zstd.ZstdInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The conversations in one file. They depend on JSON values alone: not on its name, encoding or layout.
 *
 * @param recordings at least one
 * @param warnings about what was left out, each with its line
 */
public record LogFile(List<Recording> recordings, List<String> warnings) {
    /** The end of every message about a file that may be of another kind. */
    static final String KINDS = ". The kinds that are read: Claude Code, Codex and pi logs, opencode exports,"
            + " ATIF and SWE-agent trajectories, messages or request bodies of the Chat Completions, Responses"
            + " and Anthropic APIs, and the service's events";

    private static final int LARGEST = 1 << 30;
    private static final byte[] GZIP = {0x1F, (byte) 0x8B};
    private static final byte[] ZSTD = {0x28, (byte) 0xB5, 0x2F, (byte) 0xFD};

    /** Throws {@link LogException}. A Codex rollout is joined to the earlier files that it continues. */
    public static LogFile read(Path path) {
        return parse(bytes(path), path);
    }

    /** The unpacked content of a file. */
    static byte[] bytes(Path path) {
        try {
            if (Files.isDirectory(path)) {
                throw new LogException("it is a directory; name the files in it");
            }
            if (Files.size(path) > LARGEST) {
                throw new LogException("it is larger than 1 GiB");
            }
            return unpacked(Files.readAllBytes(path));
        } catch (NoSuchFileException e) {
            throw new LogException("there is no such file");
        } catch (AccessDeniedException e) {
            throw new LogException("permission to read it is denied");
        } catch (IOException e) {
            throw new LogException("it cannot be read: " + e.getMessage());
        }
    }

    /** Throws {@link LogException}. */
    public static LogFile parse(byte[] saved) {
        return parse(unpacked(saved), null);
    }

    private static LogFile parse(byte[] text, @Nullable Path path) {
        JsonValues file = new JsonValues(text);
        List<String> warnings = new ArrayList<>(file.warnings());
        try {
            List<Recording> recordings = recordings(file, path, warnings).stream()
                    .filter(recording -> !recording.steps().isEmpty())
                    .toList();
            if (recordings.isEmpty()) {
                throw new LogException(1, "it holds no messages");
            }
            return new LogFile(recordings, List.copyOf(warnings));
        } catch (LogException e) {
            throw new LogException(e.getMessage() + KINDS);
        }
    }

    private static byte[] unpacked(byte[] saved) {
        if (startsWith(saved, GZIP)) {
            throw new LogException("it is compressed with gzip; unpack it first");
        }
        if (!startsWith(saved, ZSTD)) {
            return saved;
        }
        try (InputStream in = new ZstdInputStream(new ByteArrayInputStream(saved))) {
            byte[] text = in.readNBytes(LARGEST);
            if (in.read() >= 0) {
                throw new LogException("it is larger than 1 GiB when unpacked");
            }
            return text;
        } catch (IOException e) {
            throw new LogException("its zstd compression is damaged: " + e.getMessage());
        }
    }

    private static boolean startsWith(byte[] saved, byte[] mark) {
        return Arrays.equals(saved, 0, Math.min(saved.length, mark.length), mark, 0, mark.length);
    }

    private static List<Recording> recordings(JsonValues file, @Nullable Path path, List<String> warnings) {
        List<JsonNode> values = file.values();
        if (values.size() == 1 && values.get(0).isArray()) {
            values = values.get(0).valueStream().toList();
        }
        if (values.stream().allMatch(JsonNode::isArray)) {
            return numbered(values, (list, id) -> MessageLog.read(Entry.all(list, file), id));
        }
        List<Entry> entries = Entry.all(values, file);
        if (entries.stream().allMatch(AtifLog::recognises)) {
            return named(entries, trajectory -> AtifLog.read(trajectory, file));
        }
        if (entries.stream().allMatch(OpencodeLog::recognises)) {
            return named(entries, export -> OpencodeLog.read(export, file, warnings));
        }
        if (ClaudeCodeLog.recognises(entries)) {
            return List.of(ClaudeCodeLog.read(entries));
        }
        if (entries.stream().anyMatch(PiLog::recognises)) {
            return List.of(PiLog.read(entries));
        }
        if (entries.stream().anyMatch(CodexLog::recognises)) {
            return List.of(CodexLog.read(entries, path, warnings));
        }
        if (EventLog.recognises(entries)) {
            return EventLog.read(entries);
        }
        if (entries.stream().anyMatch(MessageLog::isMessage)) {
            return List.of(MessageLog.read(entries, RecordingBuilder.UNNAMED));
        }
        for (Entry entry : entries) {
            if (!MessageLog.isBody(entry)) {
                throw new LogException(entry.line(), "no messages found");
            }
        }
        return numbered(entries, (body, id) -> MessageLog.readBody(body, file, id));
    }

    /** Conversations keep their own ids, unless two have the same. */
    private static List<Recording> named(List<Entry> documents, Function<Entry, Recording> reader) {
        List<Recording> recordings = documents.stream().map(reader).toList();
        return recordings.stream().map(Recording::sessionId).distinct().count() == recordings.size()
                ? recordings
                : numbered(recordings, (recording, id) -> new Recording(id, recording.format(), recording.steps()));
    }

    private static <T> List<Recording> numbered(List<T> conversations, BiFunction<T, String, Recording> reader) {
        return IntStream.range(0, conversations.size())
                .mapToObj(i -> reader.apply(
                        conversations.get(i),
                        RecordingBuilder.UNNAMED + (conversations.size() == 1 ? "" : "-" + (i + 1))))
                .toList();
    }
}
