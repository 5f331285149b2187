package io.compactor.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "bench/run",
        description = "Measure the product against its baselines. The last line of output is one JSON object.",
        sortOptions = false)
public final class Benchmark implements Callable<Integer> {
    private static final Path HOME = Path.of(System.getProperty("bench.home", "."));

    /** In the order in which they run. The first also warms the product up for the rest. */
    enum Measure {
        VS_STATELESS,
        VS_WHOLE_TRANSCRIPT,
        LONG_SESSION_COST,
        MANY_SESSIONS_COST,
        DELETION_COST,
        CHANGELOG_RATIO,
        TURN_LATENCY_VS_FLOOR,
        STALL_VS_BLOCKING,
        CALLS_IN_FLIGHT,
        PROXY_SPEED,
        PROXY_QUALITY,
        PI,
        RUN_START,
        IDLE_CORE_SHARE;

        String key() {
            return name().toLowerCase(Locale.ROOT);
        }

        /** The others take a peer or the launcher, and minutes. */
        boolean isQuick() {
            return compareTo(PROXY_SPEED) < 0;
        }
    }

    @Option(names = "--quick", description = "Less input, fewer repeats, and no peers or launcher.")
    private boolean quick;

    @Option(names = "--logs", paramLabel = "DIR", description = "Play the agent logs under DIR, not generated text.")
    private Path logs;

    @Option(names = "--only", paramLabel = "KEY", split = ",", description = "In any case: ${COMPLETION-CANDIDATES}.")
    private Set<Measure> only;

    @Option(names = "--profile", paramLabel = "FILE", description = "Write a flight recording of the product.")
    private Path profile;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        System.setProperty("http.maxConnections", "256");
        System.exit(new CommandLine(new Benchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!(failure instanceof IOException)) {
                        throw failure;
                    }
                    command.getErr().println("bench/run: " + failure.getMessage());
                    return 1;
                })
                .execute(args));
    }

    @Override
    public Integer call() throws Exception {
        long start = System.nanoTime();
        Workload workload = logs == null ? Workload.generated() : Workload.of(logs);
        Report report = new Report(System.out);
        report.heading("Java " + Runtime.version() + ", " + Runtime.getRuntime().availableProcessors() + " processors\n"
                + (logs == null ? "Generated input" : workload.logs().size() + " logs") + ": "
                + workload.shape().describe());
        try (Rig rig = new Rig(profile)) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> closeOnSignal(rig)));
            for (Measure measure : only == null ? EnumSet.allOf(Measure.class) : EnumSet.copyOf(only)) {
                rig.model().answerAfter(Duration.ZERO, null);
                run(measure, rig, workload, report);
            }
        }
        report.heading("Done in " + Duration.ofNanos(System.nanoTime() - start).toSeconds() + " s");
        report.finish();
        return 0;
    }

    private static void closeOnSignal(Rig rig) {
        try {
            rig.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void run(Measure measure, Rig rig, Workload workload, Report report) throws Exception {
        if (quick && only == null && !measure.isQuick()) {
            report.skipped(measure.key(), "--quick leaves it out");
            return;
        }
        Scale scale = quick ? Scale.QUICK : Scale.FULL;
        EventCost cost = new EventCost(rig, workload, scale, report);
        switch (measure) {
            case VS_STATELESS -> cost.vsStateless();
            case VS_WHOLE_TRANSCRIPT -> cost.vsWholeTranscript();
            case LONG_SESSION_COST -> cost.longSessions();
            case MANY_SESSIONS_COST -> cost.manySessions();
            case DELETION_COST -> cost.deletions();
            case RUN_START -> new Laptop(rig, workload, scale, HOME, report).runStart();
            case IDLE_CORE_SHARE -> new Laptop(rig, workload, scale, HOME, report).idle();
            case CHANGELOG_RATIO -> new ChangelogSize(rig, workload, report).run();
            case TURN_LATENCY_VS_FLOOR -> new TurnLatency(rig, workload, scale, report).run();
            case STALL_VS_BLOCKING -> new Stall(rig, workload, scale, report).run();
            case CALLS_IN_FLIGHT -> new CallsInFlight(rig, workload, scale, report).run();
            case PI -> new PiPeer(rig, workload, HOME, report).run();
            case PROXY_SPEED, PROXY_QUALITY -> runProxies(measure, rig, workload, scale, report);
        }
    }

    private static void runProxies(Measure measure, Rig rig, Workload workload, Scale scale, Report report)
            throws Exception {
        try (Provider provider = new Provider()) {
            Proxies proxies;
            try {
                proxies = Proxies.install(rig, provider, HOME);
            } catch (IOException e) {
                report.skipped(measure.key(), "it needs Python and the peers' packages: " + e.getMessage());
                return;
            }
            if (measure == Measure.PROXY_SPEED) {
                new ProxySpeed(proxies, workload, scale, report).run();
            } else {
                new ProxyQuality(proxies, workload, report).run();
            }
        }
    }
}
