package io.compactor.cli.dev;

import io.compactor.cli.CommandFailure;
import io.compactor.cli.ConfigOption;
import io.compactor.cli.Configuration;
import io.compactor.logs.LogException;
import io.compactor.logs.LogFile;
import io.compactor.logs.Recording;
import io.compactor.logs.play.TextTable;
import io.compactor.provider.Summarizers;
import io.compactor.summary.Summarizer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that the commands for agent logs share, and the logs and settings that follow from them. */
final class LogOptions {
    @Option(
            names = "--context-window",
            paramLabel = "N",
            description = "The model's context window, in tokens. Default: the configured policy's.")
    private @Nullable Integer contextWindow;

    @Option(
            names = "--summarizer",
            paramLabel = "NAME",
            description = "A configured summarizer, `local` or `drop`. Default: the configured policy's.")
    private @Nullable String summarizer;

    @Mixin
    private ConfigOption config = new ConfigOption();

    /** One conversation, and what reports call it. */
    record Log(String name, Recording recording) {}

    /** {@code complete} says whether every file could be read. */
    record Logs(List<Log> all, boolean complete) {
        long steps() {
            return all.stream().mapToLong(log -> log.recording().steps().size()).sum();
        }
    }

    Configuration load() {
        return config.flag("policy.context_window", contextWindow)
                .flag("policy.summarizer", summarizer)
                .load();
    }

    static Summarizer summarizers(Configuration configuration) {
        try {
            return new Summarizers(configuration.summarizers(), configuration.environment(), new SimpleMeterRegistry());
        } catch (IllegalArgumentException e) {
            throw CommandFailure.badSetting(String.valueOf(e.getMessage()));
        }
    }

    static void report(PrintWriter err, String message) {
        err.println("compactor: " + TextTable.printable(message));
        err.flush();
    }

    /** Reads every file that it can, and reports the others. */
    Logs read(List<Path> files, PrintWriter err) {
        List<Log> logs = new ArrayList<>();
        boolean complete = true;
        for (Path path : files) {
            try {
                LogFile file = LogFile.read(path);
                file.warnings().forEach(warning -> report(err, "warning: " + path + ": " + warning));
                for (Recording recording : file.recordings()) {
                    String session = file.recordings().size() == 1 ? "" : "#" + recording.sessionId();
                    logs.add(new Log(shortName(path, files) + session, underFlags(recording)));
                }
            } catch (LogException e) {
                report(err, path + ": " + e.getMessage());
                complete = false;
            }
        }
        return new Logs(logs, complete);
    }

    /** The file's own name, unless another file has it too. */
    private static Path shortName(Path path, List<Path> files) {
        Path name = path.getFileName();
        return files.stream().filter(other -> other.endsWith(name)).count() == 1 ? name : path;
    }

    /** A flag also wins over the policy that a log of events sets for itself. */
    private Recording underFlags(Recording recording) {
        Recording sized = contextWindow == null ? recording : recording.withoutPolicyField("context_window");
        return summarizer == null ? sized : sized.withoutPolicyField("summarizer");
    }
}
