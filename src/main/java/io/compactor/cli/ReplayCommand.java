package io.compactor.cli;

import io.compactor.logs.play.PipelinePlayer;
import io.compactor.logs.play.ReplayReport;
import io.compactor.logs.play.Trace;
import io.compactor.summary.SummarizerProfile;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Plays logs through Kafka, the store and the worker, all at once. */
@Command(name = "replay", description = "Play agent logs through the whole pipeline, and report what happened.")
@SuppressWarnings("NullAway.Init")
final class ReplayCommand implements Callable<Integer> {
    private static final int LOGS_AT_ONCE = 64;
    /** Catching up after a burst takes several summaries in a row. */
    private static final int SUMMARIES_TO_WAIT_FOR = 3;

    @Parameters(
            paramLabel = "FILE",
            arity = "1..*",
            description = "Claude Code, Codex or pi logs, lists of messages, request bodies, or events.")
    private List<Path> files;

    @Mixin
    private LogOptions options;

    @Option(
            names = "--bootstrap-servers",
            paramLabel = "HOST:PORT",
            description = "Use this cluster, with topics of its own that it removes afterwards."
                    + " Default: the configured one, or else an embedded broker.")
    private @Nullable String bootstrapServers;

    @Option(
            names = "--wait-for-summaries",
            description = "Let each summary arrive before the next turn, as it would between a real agent's turns.")
    private boolean settles;

    @Spec
    private CommandSpec spec;

    @Override
    public Integer call() {
        PrintWriter err = spec.commandLine().getErr();
        Configuration configuration = options.load();
        if (bootstrapServers != null) {
            configuration = configuration.with("kafka.bootstrap_servers", bootstrapServers);
        }
        LogOptions.Logs logs = options.read(files, err);
        if (logs.all().isEmpty()) {
            return ExitCode.SOFTWARE;
        }
        List<Trace> traces;
        try (TemporaryPipeline pipeline = TemporaryPipeline.start(configuration, err)) {
            traces = play(logs, pipeline, configuration, err);
            spec.commandLine().getOut().print(ReplayReport.of(traces));
            spec.commandLine().getOut().flush();
        }
        List<String> errors =
                traces.stream().flatMap(trace -> trace.errors().stream()).toList();
        errors.forEach(error -> LogOptions.report(err, error));
        return logs.complete() && errors.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private List<Trace> play(
            LogOptions.Logs logs, TemporaryPipeline pipeline, Configuration configuration, PrintWriter err) {
        Duration slowest = configuration.sessions().summarizers().values().stream()
                .map(SummarizerProfile::timeout)
                .reduce(SummarizerProfile.LOCAL.timeout(), (a, b) -> a.compareTo(b) > 0 ? a : b);
        PipelinePlayer.Pace pace = new PipelinePlayer.Pace(settles, slowest.multipliedBy(SUMMARIES_TO_WAIT_FOR));
        long limit = configuration.sessions().defaults().limit();
        // Logs may share an id, and one file may be given twice.
        AtomicInteger ids = new AtomicInteger();
        return Progress.over(
                logs,
                "Replaying",
                LOGS_AT_ONCE,
                err,
                (log, step) -> new PipelinePlayer(pipeline::sessions, "replay-" + ids.incrementAndGet(), limit, pace)
                        .play(log.name(), log.recording(), step));
    }
}
