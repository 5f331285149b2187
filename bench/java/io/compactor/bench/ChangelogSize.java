package io.compactor.bench;

import io.compactor.records.Policy;
import io.compactor.topology.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The changelog's bytes on the broker for each byte of events. Every log plays once, so that no text repeats. */
record ChangelogSize(Rig rig, Workload workload, Report report) {
    private static final int GENERATED_LOGS = 24;

    void run() throws Exception {
        boolean real = !workload.logs().isEmpty();
        report.heading(real ? "The changelog" : "The changelog, of generated text; the target is meant for --logs");
        List<List<byte[]>> logs = real ? recorded() : generated();
        double input = logs.stream()
                .flatMap(List::stream)
                .mapToLong(event -> event.length)
                .sum();
        report.figure("changelog_input_bytes", Samples.of(input));
        if (real) {
            report.figure("changelog_ratio_turn_by_turn", Samples.of(turnByTurn(logs) / input));
        }
        underLoad(logs, input);
    }

    private List<List<byte[]>> recorded() {
        return workload.logs().stream()
                .map(log -> log.recording().steps().stream()
                        .map(step -> step.eventFor(Policy.DEFAULT.limit()))
                        .toList())
                .toList();
    }

    /** Each log takes its own stretch of the script, in turns of two items. */
    private List<List<byte[]>> generated() {
        Workload.Script script = workload.scripts().get(0);
        int items = script.items().size() / GENERATED_LOGS;
        return IntStream.range(0, GENERATED_LOGS)
                .mapToObj(log -> new Conversation("log-" + log, script, log * items))
                .map(log -> Stream.generate(() -> log.next(2)).limit(items / 2).toList())
                .toList();
    }

    /** All logs at once through Kafka, so that a batch holds many events. */
    private void underLoad(List<List<byte[]>> logs, double input) throws Exception {
        try (Installation running = rig.install(Host.Part.PRODUCT);
                Feeder feeder = new Feeder(running)) {
            int longest = logs.stream().mapToInt(List::size).max().orElseThrow();
            for (int step = 0; step < longest; step++) {
                for (int log = 0; log < logs.size(); log++) {
                    if (step < logs.get(log).size()) {
                        feeder.add("log-" + log, logs.get(log).get(step));
                    }
                }
            }
            feeder.release();
            for (Topic topic : List.of(Topic.EVENTS, Topic.COMMANDS, Topic.REQUESTS)) {
                report.figure(
                        topic.name().toLowerCase(Locale.ROOT) + "_topic_ratio",
                        Samples.of(running.bytesOf(topic) / input));
            }
            report.figure(Target.CHANGELOG_RATIO, Samples.of(running.bytesOf(Topic.CHANGELOG) / input));
        }
    }

    /** Over HTTP, where a session's event has a batch nearly to itself, and adds a receipt and a commit marker. */
    private long turnByTurn(List<List<byte[]>> logs) throws Exception {
        try (Installation running = rig.install(Host.Part.PRODUCT)) {
            List<Callable<Integer>> agents = new ArrayList<>();
            IntStream.range(0, logs.size())
                    .forEach(log -> agents.add(() -> {
                        for (byte[] event : logs.get(log)) {
                            running.api().turn("log-" + log, event, false);
                        }
                        return log;
                    }));
            Crowd.run(agents, Duration.ZERO);
            running.api().awaitSummaries();
            return running.bytesOf(Topic.CHANGELOG);
        }
    }
}
