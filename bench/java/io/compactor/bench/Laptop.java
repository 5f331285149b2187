package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.cli.Ports;
import io.compactor.transcript.Format;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What {@code dev} and {@code run} take from the machine, as the launcher starts them. */
record Laptop(Rig rig, Workload workload, Scale scale, Path checkout, Report report) {
    private static final int SESSIONS = 1_000;
    private static final int ITEMS = 20;
    private static final Duration SETTLING = Duration.ofSeconds(30);
    private static final Duration WATCH = Duration.ofSeconds(10);
    /** These starts make the launcher's archive of classes. */
    private static final int FIRST_STARTS = 2;

    private record Start(double millis, double mebibytes) {}

    void idle() throws Exception {
        report.heading("dev with " + SESSIONS + " sessions and nothing to do");
        int port = Ports.free();
        Process dev = launch(home(), Map.of(), "dev", "--port=" + port, "--kafka-port=" + Ports.free());
        try {
            Api api = new Api("http://" + Ports.LOOPBACK + ":" + port);
            api.awaitReady();
            for (Conversation session : workload.sessions("idle", SESSIONS, 1)) {
                api.turn(session.id(), session.next(ITEMS), false);
            }
            Thread.sleep(SETTLING.toMillis());
            List<Double> shares = new ArrayList<>();
            for (int i = 0; i < scale.repeats(); i++) {
                Duration before = cpu(dev);
                Thread.sleep(WATCH.toMillis());
                shares.add((double) cpu(dev).minus(before).toMillis() / WATCH.toMillis());
            }
            report.figure("dev_memory_mib", Samples.of(mebibytes(List.of(dev.toHandle()))));
            report.figure(Target.IDLE_CORE_SHARE, new Samples(shares));
        } finally {
            dev.destroyForcibly().waitFor();
        }
    }

    void runStart() throws Exception {
        report.heading("run, from the command to the first answer, with no service yet");
        List<Start> starts = new ArrayList<>();
        try (Provider provider = new Provider()) {
            provider.billBy(body -> new Provider.Bill(0, body.length / 4));
            byte[] request = new WholeHistory(WholeHistory.outputsOf(workload), 0, 20_000).nextRequest();
            for (int i = 0; i < FIRST_STARTS + scale.slowRepeats(); i++) {
                starts.add(start(provider, request));
                awaitClassArchive();
            }
        }
        List<Start> later = starts.subList(FIRST_STARTS, starts.size());
        report.figure("run_first_answer_ms", Samples.of(later, Start::millis));
        report.figure("run_memory_mib", Samples.of(later, Start::mebibytes));
    }

    /** The agent prints its base URL and waits, and this process sends the request for it. */
    private Start start(Provider provider, byte[] request) throws Exception {
        Map<String, String> upstream = Map.of("ANTHROPIC_BASE_URL", provider.origin());
        long start = System.nanoTime();
        Process run = launch(home(), upstream, "run", "--", "sh", "-c", "echo $ANTHROPIC_BASE_URL; cat");
        String url = run.inputReader(UTF_8).readLine();
        if (url == null) {
            throw new IOException("`compactor run` ended with status " + run.waitFor());
        }
        Provider.call(url, Format.anthropic(), request);
        double millis = (System.nanoTime() - start) / 1e6;
        List<ProcessHandle> all =
                Stream.concat(Stream.of(run.toHandle()), run.descendants()).toList();
        Start measured = new Start(millis, mebibytes(all));
        run.getOutputStream().close();
        all.forEach(process -> process.onExit().join());
        return measured;
    }

    /** The launcher makes it in the background, from a list that it has renamed. */
    private void awaitClassArchive() throws IOException, InterruptedException {
        for (int tries = 0; tries < 120; tries++) {
            try (var lists = Files.newDirectoryStream(checkout.resolve("target"), "startup-*.list.*")) {
                if (!lists.iterator().hasNext()) {
                    return;
                }
            }
            Thread.sleep(1_000);
        }
    }

    private Path home() throws IOException {
        return Files.createTempDirectory(rig.directory(), "home");
    }

    private Process launch(Path home, Map<String, String> variables, String... arguments) throws IOException {
        List<String> command =
                new ArrayList<>(List.of(checkout.resolve("compactor").toString()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(home.toFile()).redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().keySet().retainAll(List.of("PATH", "JAVA_HOME", "JAVA_OPTS"));
        builder.environment().put("HOME", home.toString());
        builder.environment().putAll(variables);
        return builder.start();
    }

    private static Duration cpu(Process process) {
        return process.info().totalCpuDuration().orElseThrow();
    }

    /** Resident memory. */
    private double mebibytes(List<ProcessHandle> processes) throws IOException, InterruptedException {
        List<String> ids =
                processes.stream().map(one -> String.valueOf(one.pid())).toList();
        byte[] sizes = Programs.output(checkout, List.of("ps", "-o", "rss=", "-p", String.join(",", ids)));
        return new String(sizes, UTF_8).lines().mapToDouble(Double::parseDouble).sum() / 1024;
    }
}
