package io.compactor.cli.run;

import io.compactor.cli.Service;
import io.compactor.records.cost.Account;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The tokens of one run, in a file that the service appends to, so that they outlast a crash of the service. A line has
 * seven numbers: requests, their tokens untouched and compacted, the tokens of summaries and of lost cache, and the cost
 * with compaction and without.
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
        long requests = (long) sum(lines, 0);
        if (requests == 0) {
            return "No model call of this run was answered through the proxy.";
        }
        double summaries = sum(lines, 3);
        double cost = sum(lines, 5);
        double costWithout = sum(lines, 6);
        String tokens = String.format(
                Locale.ROOT,
                "%,d %s: about %,.0f tokens %s with compaction, including %,.0f for summaries, and %,.0f %s.",
                requests,
                requests == 1 ? "request" : "requests",
                sum(lines, 2) + summaries,
                observed ? "would have been sent" : "sent",
                summaries,
                sum(lines, 1),
                observed ? "were sent without" : "without");
        // Requests that only repeat a stored history are in no account.
        return costWithout == 0
                ? tokens
                : tokens
                        + String.format(
                                Locale.ROOT,
                                " In cost, net of summaries and of %,.0f tokens of lost cache: %d%% %s.",
                                sum(lines, 4),
                                Math.round(100 * Math.abs(costWithout - cost) / costWithout),
                                cost > costWithout ? "more" : "saved");
    }

    private static double sum(List<String[]> lines, int column) {
        return lines.stream()
                .filter(line -> column < line.length)
                .mapToDouble(line -> Double.parseDouble(line[column]))
                .sum();
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(file);
    }

    /** The service's side. What an account gains counts for the run that is using its conversation, or else for the next one. */
    static final class Writer implements Service.Observer {
        private final Path directory;
        private final Map<String, String> runByConversation = new HashMap<>();
        private final Map<String, Account> unassigned = new HashMap<>();

        Writer(Path directory) {
            this.directory = directory;
        }

        @Override
        public synchronized void forwarded(String run, @Nullable String sessionId, long held, long planned) {
            Account earlier = null;
            if (sessionId != null) {
                runByConversation.put(conversationOf(sessionId), run);
                earlier = unassigned.remove(conversationOf(sessionId));
            }
            append(run, 1, held, planned, earlier == null ? Account.NONE : earlier);
        }

        @Override
        public synchronized void accounted(String sessionId, Account added) {
            String run = runByConversation.get(conversationOf(sessionId));
            if (run == null || !append(run, 0, 0, 0, added)) {
                unassigned.merge(conversationOf(sessionId), added, Account::plus);
            }
        }

        /** A branch's id is its conversation's, a tilde and more. */
        private static String conversationOf(String sessionId) {
            return sessionId.split("~", 2)[0];
        }

        /** False if the run has ended. */
        private boolean append(String run, int requests, long without, long with, Account account) {
            String line = Stream.<Number>of(
                            requests,
                            without,
                            with,
                            account.summaryInputTokens() + account.summaryOutputTokens(),
                            account.lostCacheTokens(),
                            account.cost(),
                            account.costWithout())
                    .map(String::valueOf)
                    .collect(Collectors.joining(" ", "", "\n"));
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
