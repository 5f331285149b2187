package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * The conversations in one file. They depend on its JSON values alone: not on its name, encoding or layout.
 *
 * @param recordings at least one
 * @param warnings about what was left out, each with its line
 */
public record LogFile(List<Recording> recordings, List<String> warnings) {
    private static final long LARGEST = 1L << 30;

    /** Throws {@link LogException}. */
    public static LogFile read(Path path) {
        try {
            if (Files.isDirectory(path)) {
                throw new LogException("it is a directory; name the files in it");
            }
            if (Files.size(path) > LARGEST) {
                throw new LogException("it is larger than 1 GiB");
            }
            return parse(Files.readAllBytes(path));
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
        JsonValues file = new JsonValues(saved);
        List<Recording> recordings = recordings(file).stream()
                .filter(recording -> !recording.steps().isEmpty())
                .toList();
        if (recordings.isEmpty()) {
            throw new LogException(1, "it holds no messages");
        }
        return new LogFile(recordings, List.copyOf(file.warnings()));
    }

    private static List<Recording> recordings(JsonValues file) {
        List<JsonNode> values = file.values();
        if (values.size() == 1 && values.get(0).isArray()) {
            values = values.get(0).valueStream().toList();
        }
        if (values.stream().allMatch(JsonNode::isArray)) {
            return numbered(values, (list, id) -> MessageLog.read(Entry.all(list, file), id));
        }
        List<Entry> entries = Entry.all(values, file);
        if (entries.stream().anyMatch(ClaudeCodeLog::recognises)) {
            return List.of(ClaudeCodeLog.read(entries));
        }
        if (entries.stream().anyMatch(PiLog::recognises)) {
            return List.of(PiLog.read(entries));
        }
        if (entries.stream().anyMatch(CodexLog::recognises)) {
            return List.of(CodexLog.read(entries));
        }
        if (entries.stream().anyMatch(EventLog::recognises)) {
            return EventLog.read(entries);
        }
        if (entries.stream().anyMatch(MessageLog::isMessage)) {
            return List.of(MessageLog.read(entries, RecordingBuilder.UNNAMED));
        }
        for (Entry entry : entries) {
            if (!MessageLog.isBody(entry)) {
                throw new LogException(
                        entry.line(),
                        "no messages found; expected a Claude Code, Codex or pi log, a list of messages,"
                                + " a request body or events");
            }
        }
        return numbered(entries, (body, id) -> MessageLog.readBody(body, file, id));
    }

    private static <T> List<Recording> numbered(List<T> conversations, BiFunction<T, String, Recording> reader) {
        return IntStream.range(0, conversations.size())
                .mapToObj(i -> reader.apply(
                        conversations.get(i),
                        RecordingBuilder.UNNAMED + (conversations.size() == 1 ? "" : "-" + (i + 1))))
                .toList();
    }
}
