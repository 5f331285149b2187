package io.compactor.cli.dev;

import io.compactor.cli.Configuration;
import io.compactor.logs.play.PipelinePlayer;
import io.compactor.logs.play.ReplayReport;
import io.compactor.logs.play.TextTable;
import io.compactor.logs.play.Trace;
import io.compactor.records.Urls;
import io.compactor.summary.SummarizerProfile;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Plays logs through Kafka, the store and the worker, all at once. */
@Command(
        name = "replay",
        header = "Play agent logs through the whole pipeline, and report what happened.",
        description = "It needs no key and no Docker, and leaves nothing behind.",
        footer = {
            "%nExamples:",
            "  compactor replay examples/coding-session.jsonl --open",
            "  compactor replay ~/.claude/projects/*/*.jsonl --context-window 64000"
        })
@SuppressWarnings("NullAway.Init")
public final class ReplayCommand implements Callable<Integer> {
    private static final int LOGS_AT_ONCE = 64;
    private static final int LONGEST_NAME = 200;
    /** Catching up after a burst takes several summaries in a row. */
    private static final int SUMMARIES_TO_WAIT_FOR = 3;

    @Parameters(
            paramLabel = "FILE",
            arity = "1..*",
            description =
                    "Claude Code, Codex, pi, opencode or ATIF logs, lists of messages, request bodies, or events.")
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

    @Option(names = "--open", description = "Show the logs in the inspector, and keep running until Ctrl-C.")
    private boolean opens;

    @Spec
    private CommandSpec spec;

    @Override
    public Integer call() {
        PrintWriter err = spec.commandLine().getErr();
        Configuration given = options.load();
        Configuration configuration =
                bootstrapServers != null ? given.with("kafka.bootstrap_servers", bootstrapServers) : given;
        LogOptions.Logs logs = options.read(files, err);
        if (logs.all().isEmpty()) {
            return ExitCode.SOFTWARE;
        }
        Set<String> taken = new HashSet<>();
        IdentityHashMap<LogOptions.Log, String> ids = new IdentityHashMap<>();
        logs.all().forEach(log -> ids.put(log, sessionId(log, taken)));
        try (TemporaryPipeline pipeline = TemporaryPipeline.start(configuration, opens, err)) {
            if (opens) {
                WebBrowser.open(page(pipeline, ids.values()));
            }
            List<Trace> traces = pipeline.during(() -> play(logs, ids, pipeline, configuration, err));
            spec.commandLine().getOut().print(ReplayReport.of(traces));
            spec.commandLine().getOut().flush();
            List<String> errors =
                    traces.stream().flatMap(trace -> trace.errors().stream()).toList();
            errors.forEach(error -> LogOptions.report(err, error));
            if (opens) {
                pipeline.awaitEnd("The inspector is at " + page(pipeline, ids.values()) + " until you press Ctrl-C.");
            }
            return logs.complete() && errors.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
        } catch (TemporaryPipeline.Interrupted e) {
            // The JVM is ending already, with the signal's exit code.
            return ExitCode.SOFTWARE;
        }
    }

    /** The session's page, or the list if there are several. */
    private static URI page(TemporaryPipeline pipeline, Collection<String> ids) {
        URI list = pipeline.inspector();
        return ids.size() == 1
                ? URI.create(list + "#session=" + Urls.encode(ids.iterator().next()))
                : list;
    }

    private List<Trace> play(
            LogOptions.Logs logs,
            Map<LogOptions.Log, String> ids,
            TemporaryPipeline pipeline,
            Configuration configuration,
            PrintWriter err) {
        Duration slowest = configuration.sessions().summarizers().values().stream()
                .map(SummarizerProfile::timeout)
                .reduce(SummarizerProfile.LOCAL.timeout(), (a, b) -> a.compareTo(b) > 0 ? a : b);
        PipelinePlayer.Pace pace = new PipelinePlayer.Pace(settles, slowest.multipliedBy(SUMMARIES_TO_WAIT_FOR));
        long limit = configuration.sessions().defaults().limit();

        return Progress.over(
                logs,
                "Replaying",
                LOGS_AT_ONCE,
                err,
                (log, step) -> new PipelinePlayer(pipeline::sessions, Objects.requireNonNull(ids.get(log)), limit, pace)
                        .play(log.name(), log.recording(), step));
    }

    /** The end of the log's name, which the inspector shows. One file may be given twice. */
    private static String sessionId(LogOptions.Log log, Set<String> taken) {
        int[] points = TextTable.printable(log.name()).codePoints().toArray();
        int length = Math.min(points.length, LONGEST_NAME);
        String name = new String(points, points.length - length, length);
        String id = name;
        for (int copy = 2; !taken.add(id); copy++) {
            id = name + " (" + copy + ")";
        }
        return id;
    }
}
