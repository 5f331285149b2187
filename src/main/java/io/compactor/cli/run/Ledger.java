package io.compactor.cli.run;

import io.compactor.cli.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The tokens of one run, in a file that the service appends to, so that they outlast a crash of the service. A line has
 * four numbers: requests, their tokens untouched, their tokens compacted, and the tokens of summaries.
 */
record Ledger(Path file) implements AutoCloseable {
    static Ledger open(Path directory) throws IOException {
        String run = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        return new Ledger(Files.createFile(directory.resolve(run)));
    }

    /** The label that the run's requests carry. */
    String run() {
        return file.getFileName().toString();
    }

    String report(boolean observed) throws IOException {
        List<String[]> lines =
                Files.readAllLines(file).stream().map(line -> line.split(" ")).toList();
        long requests = sum(lines, 0);
        long without = sum(lines, 1);
        long summaries = sum(lines, 3);
        long with = sum(lines, 2) + summaries;
        if (requests == 0) {
            return "No model call of this run was answered through the proxy.";
        }
        return String.format(
                Locale.ROOT,
                "%,d %s: about %,d tokens %s with compaction, including %,d for summaries, and %,d %s: %d%% %s.",
                requests,
                requests == 1 ? "request" : "requests",
                with,
                observed ? "would have been sent" : "sent",
                summaries,
                without,
                observed ? "were sent without" : "without",
                Math.round(100.0 * Math.abs(without - with) / Math.max(1, without)),
                with > without ? "more" : "saved");
    }

    private static long sum(List<String[]> lines, int column) {
        return lines.stream().mapToLong(line -> Long.parseLong(line[column])).sum();
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(file);
    }

    /** The service's side. A summary counts for the run that is using its conversation, or else for the next one. */
    static final class Writer implements Service.Observer {
        private final Path directory;
        private final Map<String, String> runByConversation = new HashMap<>();
        private final Map<String, Long> unassigned = new HashMap<>();

        Writer(Path directory) {
            this.directory = directory;
        }

        @Override
        public synchronized void forwarded(String run, @Nullable String sessionId, long held, long planned) {
            Long summaries = null;
            if (sessionId != null) {
                runByConversation.put(conversationOf(sessionId), run);
                summaries = unassigned.remove(conversationOf(sessionId));
            }
            append(run, 1, held, planned, summaries == null ? 0 : summaries);
        }

        @Override
        public synchronized void summarized(String sessionId, long tokens) {
            String run = runByConversation.get(conversationOf(sessionId));
            if (run == null || !append(run, 0, 0, 0, tokens)) {
                unassigned.merge(conversationOf(sessionId), tokens, Long::sum);
            }
        }

        /** A branch's id is its conversation's, a tilde and more. */
        private static String conversationOf(String sessionId) {
            return sessionId.split("~", 2)[0];
        }

        /** False if the run has ended. */
        private boolean append(String run, int requests, long without, long with, long summaries) {
            String line = requests + " " + without + " " + with + " " + summaries + "\n";
            try {
                Files.writeString(directory.resolve(run), line, StandardOpenOption.APPEND);
                return true;
            } catch (IOException e) {
                LoggerFactory.getLogger(Ledger.class).debug("The ledger of run {} is closed", run, e);
                return false;
            }
        }
    }
}
