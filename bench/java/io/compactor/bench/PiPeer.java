package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.logs.Step;
import io.compactor.transcript.Json;
import io.compactor.transcript.Tokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * pi's own compaction and the product, on the same pi logs with the same window and the same slow stand-in. Neither gets
 * the logs' usage reports, which measured another history. One counter counts the prompts of both.
 */
record PiPeer(Rig rig, Workload workload, Path home, Report report) {
    private static final int WINDOW = 128_000;

    void run() throws Exception {
        report.heading("pi's compaction, with a window of 128,000 tokens and a summarizer that takes 5 s");
        List<Workload.Log> logs =
                workload.logs().stream().filter(log -> isPi(log.file())).toList();
        if (logs.isEmpty()) {
            report.skipped("pi", "it needs pi logs (--logs DIR)");
            return;
        }
        Path peer;
        try {
            peer = install();
        } catch (IOException e) {
            report.skipped("pi", "it needs Node.js, npm and pi's package: " + e.getMessage());
            return;
        }
        JsonNode pi = playPi(peer, logs);
        Queue<byte[]> calls = new ConcurrentLinkedQueue<>();
        Waits ours = playOurs(logs, calls);
        Samples piWaited = Samples.of(pi.required("waited_ms").asDouble());
        Samples piTokens = tokens(pi.required("prompts").valueStream());
        Samples ourTokens = tokens(calls.stream()
                .flatMap(call -> Json.tree(call).required("messages").valueStream())
                .map(message -> message.required("content")));
        report.figure("pi_compactions", Samples.of(pi.required("compactions").asInt()));
        report.figure("our_compactions", Samples.of(ours.compactions()));
        report.figure("pi_summarizer_calls", Samples.of(pi.required("prompts").size()));
        report.figure("our_summarizer_calls", Samples.of(calls.size()));
        report.figure("pi_waited_ms", piWaited);
        // The other turns run flat out, so their mean is no measure of what these would have taken anyway.
        Samples ourWaited = Samples.of(ours.touchedMillis());
        report.figure("our_waited_ms", ourWaited);
        report.figure("our_waited_ms_on_all_turns", Samples.of(ours.inAllMillis()));
        report.figure("pi_summarizer_input_tokens", piTokens);
        report.figure("our_summarizer_input_tokens", ourTokens);
        if (pi.required("prompts").isEmpty()) {
            report.skipped("pi", "the logs are too short for pi to compact them");
        } else {
            report.figure("waited_vs_pi", ourWaited.over(piWaited));
            report.figure("summarizer_input_vs_pi", ourTokens.over(piTokens));
        }
    }

    private static Samples tokens(Stream<JsonNode> texts) {
        return Samples.of(texts.mapToInt(text -> Tokens.of(text.textValue())).sum());
    }

    private static boolean isPi(Path file) {
        try (var lines = Files.newBufferedReader(file)) {
            return Json.objectIn(String.valueOf(lines.readLine()))
                    .filter(first -> first.path("type").asText().equals("session"))
                    .isPresent();
        } catch (IOException notUtf8) {
            return false;
        }
    }

    private Path install() throws IOException, InterruptedException {
        Path peer = Files.createDirectories(home.resolve("target/bench/pi"));
        for (String file : List.of("package.json", "play.mjs")) {
            Files.copy(home.resolve("bench/pi").resolve(file), peer.resolve(file), REPLACE_EXISTING);
        }
        Programs.output(
                peer,
                List.of(
                        "npm",
                        "install",
                        "--ignore-scripts",
                        "--prefer-offline",
                        "--no-audit",
                        "--no-fund",
                        "--no-update-notifier",
                        "--loglevel=error"));
        return peer;
    }

    private JsonNode playPi(Path peer, List<Workload.Log> logs) throws IOException, InterruptedException {
        Path summary = Files.writeString(rig.directory().resolve("summary.txt"), StandIn.SUMMARY, UTF_8);
        List<String> command = new ArrayList<>(List.of(
                "node",
                "play.mjs",
                String.valueOf(WINDOW),
                String.valueOf(StandIn.SLOW.toMillis()),
                summary.toString()));
        logs.forEach(log -> command.add(log.file().toAbsolutePath().toString()));
        return Json.tree(Programs.output(peer, command));
    }

    /** An agent thinks only while a summary is out; at other times its pace changes nothing. */
    private Waits playOurs(List<Workload.Log> logs, Queue<byte[]> calls) throws Exception {
        rig.model().answerAfter(StandIn.SLOW, calls::add);
        try (Installation running = rig.install(Host.Part.PRODUCT)) {
            List<Callable<List<Api.Turn>>> agents = new ArrayList<>();
            for (Workload.Log log : logs) {
                String session = "pi-" + agents.size();
                agents.add(() -> {
                    List<Api.Turn> turns = new ArrayList<>();
                    for (Step step : log.recording().steps()) {
                        ObjectNode event = step.editableEvent().without("usage");
                        event.putObject("policy").put("context_window", WINDOW);
                        Api.Turn turn = running.api().turn(session, Json.bytes(event), false);
                        turns.add(turn);
                        Thread.sleep(turn.compacting() ? Stall.THINKING.toMillis() : 0);
                    }
                    return turns;
                });
            }
            Waits waits = Waits.of(Crowd.run(agents, Duration.ZERO));
            running.api().awaitSummaries();
            return waits;
        }
    }
}
