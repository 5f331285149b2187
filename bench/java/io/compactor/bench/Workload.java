package io.compactor.bench;

import com.github.luben.zstd.Zstd;
import io.compactor.logs.LogException;
import io.compactor.logs.LogFile;
import io.compactor.logs.Recording;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.RawJson;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** The items that sessions are made of: generated ones, or those of real logs. */
record Workload(List<Script> scripts, List<Log> logs) {
    private static final int GENERATED_ITEMS = 20_000;
    private static final int BATCH_BYTES = 128 * 1024;

    /** Conversations of one format, end to end. */
    record Script(Format format, List<Item> items) {}

    record Log(Path file, Recording recording) {}

    /** Sizes are in bytes. {@code compressed} is what zstd leaves of batches that mix many sessions. */
    record Shape(int median, int mean, int percentile99, double toolShare, double compressed) {
        String describe() {
            return String.format(
                    Locale.ROOT,
                    "median item %,d B, mean %,d B, 99th percentile %,d B, %.0f%% tool output, zstd leaves %.2f",
                    median,
                    mean,
                    percentile99,
                    100 * toolShare,
                    compressed);
        }
    }

    static Workload generated() {
        return new Workload(List.of(new Script(Format.chat(), new Generator(1).items(GENERATED_ITEMS))), List.of());
    }

    /** Of every {@code .json} and {@code .jsonl} file under a directory. */
    static Workload of(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            throw new IOException(directory + " is not a directory");
        }
        List<Log> logs = new ArrayList<>();
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(any -> any.toString().matches("(?s).*\\.jsonl?"))
                    .sorted()
                    .toList()) {
                try {
                    LogFile.read(file).recordings().forEach(recording -> logs.add(new Log(file, recording)));
                } catch (LogException e) {
                    System.err.println("Leaving out " + file + ": " + e.getMessage());
                }
            }
        }
        Map<Format, List<Item>> byFormat = new LinkedHashMap<>();
        for (Log log : logs) {
            Format format = log.recording().format();
            log.recording().steps().stream()
                    .flatMap(step -> step.items().stream())
                    .forEach(item -> byFormat.computeIfAbsent(format, any -> new ArrayList<>())
                            .add(format.read(RawJson.of(item), item)));
        }
        if (byFormat.isEmpty()) {
            throw new IOException(directory + " holds no log that can be read");
        }
        return new Workload(
                byFormat.entrySet().stream()
                        .map(one -> new Script(one.getKey(), one.getValue()))
                        .toList(),
                logs);
    }

    /** The same seed gives the same items, whatever the name. Every item is as likely a start as any other. */
    List<Conversation> sessions(String name, int count, long seed) {
        Random random = new Random(seed);
        int total = scripts.stream().mapToInt(script -> script.items().size()).sum();
        List<Conversation> sessions = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int start = random.nextInt(total);
            int script = 0;
            while (start >= scripts.get(script).items().size()) {
                start -= scripts.get(script++).items().size();
            }
            sessions.add(new Conversation(name + "-" + i, scripts.get(script), start));
        }
        return sessions;
    }

    Shape shape() {
        List<Item> items = new ArrayList<>();
        scripts.forEach(script -> items.addAll(script.items()));
        int[] sizes =
                items.stream().mapToInt(item -> item.json().length()).sorted().toArray();
        long bytes = items.stream().mapToLong(item -> item.json().length()).sum();
        long toolBytes = items.stream()
                .filter(item -> !item.facts().results().isEmpty())
                .mapToLong(item -> item.json().length())
                .sum();
        Collections.shuffle(items, new Random(1));
        long compressed = 0;
        ByteArrayOutputStream batch = new ByteArrayOutputStream();
        for (Item item : items) {
            if (batch.size() >= BATCH_BYTES) {
                compressed += Zstd.compress(batch.toByteArray(), 1).length;
                batch.reset();
            }
            batch.writeBytes(item.json().bytes());
        }
        compressed += Zstd.compress(batch.toByteArray(), 1).length;
        return new Shape(
                sizes[sizes.length / 2],
                (int) (bytes / sizes.length),
                sizes[(int) (sizes.length * 0.99)],
                (double) toolBytes / bytes,
                (double) compressed / bytes);
    }
}
