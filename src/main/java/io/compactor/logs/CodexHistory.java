package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins a paginated Codex rollout to the history that it continues. After a rollback or a fork, Codex starts a new file
 * whose {@code history_base} names an earlier file and how much of it still holds.
 */
final class CodexHistory {
    private static final List<String> FOLDERS = List.of("sessions", "archived_sessions");
    /** Codex files a rollout under its year, month and day. */
    private static final int DEPTH = 4;

    private CodexHistory() {}

    /** The inherited entries and then the file's own. Adds a warning if a part of the history cannot be found. */
    static List<Entry> whole(List<Entry> own, @Nullable Path path, List<String> warnings) {
        List<Entry> whole = new ArrayList<>(own);
        int line = own.get(0).line();
        Set<Path> seen = new HashSet<>();
        Path file = path == null ? null : path.toAbsolutePath().normalize();
        for (JsonNode base = baseOf(own); base.isObject(); ) {
            if (file != null) {
                seen.add(file);
                file = find(file, base.path("thread_id").asText(""), seen).orElse(null);
            }
            if (file == null) {
                warnings.add("line " + line + ": the rollout that `history_base` names was not found,"
                        + " so the history before this file is left out");
                break;
            }
            List<Entry> earlier = entries(file, line);
            whole.addAll(0, before(earlier, base.path("end_ordinal_exclusive").asLong(), line));
            base = baseOf(earlier);
        }
        return whole;
    }

    private static JsonNode baseOf(List<Entry> entries) {
        return entries.get(0).path("payload").path("history_base");
    }

    private static List<Entry> before(List<Entry> entries, long end, int line) {
        List<Entry> kept = new ArrayList<>();
        long ordinal = baseOf(entries).path("end_ordinal_exclusive").asLong() - 1;
        for (Entry entry : entries) {
            ordinal = entry.path("ordinal").asLong(ordinal + 1);
            if (ordinal < end) {
                kept.add(new Entry(line, entry.json()));
            }
        }
        return kept;
    }

    private static List<Entry> entries(Path file, int line) {
        try {
            JsonValues values = new JsonValues(LogFile.bytes(file));
            if (values.values().isEmpty()) {
                throw new LogException("it is empty");
            }
            return Entry.all(values.values(), values);
        } catch (LogException e) {
            throw new LogException(line, "it continues " + file + ": " + e.getMessage());
        }
    }

    private static Optional<Path> find(Path from, String id, Set<Path> seen) {
        for (Path folder : id.isEmpty() ? List.<Path>of() : folders(from)) {
            int depth = FOLDERS.stream().anyMatch(folder::endsWith) ? DEPTH : 1;
            try (Stream<Path> files = Files.walk(folder, depth)) {
                Optional<Path> found = files.filter(file -> !seen.contains(file))
                        .filter(file -> file.toString().endsWith(id + ".jsonl")
                                || file.toString().endsWith(id + ".jsonl.zst"))
                        .sorted()
                        .findFirst();
                if (found.isPresent()) {
                    return found;
                }
            } catch (IOException | UncheckedIOException e) {
                throw new LogException("its history cannot be looked for in " + folder + ": " + e.getMessage());
            }
        }
        return Optional.empty();
    }

    /** Codex's folders of rollouts if the file lies in one, and otherwise the file's own folder. */
    private static List<Path> folders(Path file) {
        Path folder = file.getParent();
        for (int up = 0; up < DEPTH && folder != null; up++, folder = folder.getParent()) {
            if (FOLDERS.stream().anyMatch(folder::endsWith)) {
                return FOLDERS.stream()
                        .map(folder::resolveSibling)
                        .filter(Files::isDirectory)
                        .toList();
            }
        }
        return Stream.ofNullable(file.getParent()).toList();
    }
}
