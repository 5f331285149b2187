package io.compactor.cli.dev;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import io.compactor.cli.CommandFailure;
import io.compactor.cli.Configuration;
import io.compactor.cli.dev.LogOptions.Log;
import io.compactor.logs.LogException;
import io.compactor.logs.play.Fit;
import io.compactor.logs.play.LocalPlayer;
import io.compactor.records.Context;
import io.compactor.records.Refusal;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.Json;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Runs the state machine over one log, in memory. */
@Command(
        name = "compact",
        header = "Compact one agent log with no broker, and print its final context.",
        description = "The context is the document that the HTTP API returns.",
        footer = {"%nExample:", "  compactor compact session.jsonl --context-window 32000 | jq .items"})
@SuppressWarnings("NullAway.Init")
public final class CompactCommand implements Callable<Integer> {
    private static final DefaultIndenter LINES = new DefaultIndenter("  ", "\n");

    @Parameters(paramLabel = "FILE", description = "An agent's log, a list of messages, a request body, or events.")
    private Path file;

    @Mixin
    private LogOptions options;

    @Option(
            names = "--session",
            paramLabel = "ID",
            description = "Print only this session of a file that holds several.")
    private @Nullable String session;

    @Spec
    private CommandSpec spec;

    @Override
    public Integer call() throws JsonProcessingException {
        PrintWriter err = spec.commandLine().getErr();
        Configuration configuration = options.load();
        Summarizer summarizer = LogOptions.summarizers(configuration);
        LogOptions.Logs logs = options.read(List.of(file), err);
        boolean good = logs.complete();
        for (Log log : chosen(logs.all())) {
            try {
                Optional<Context> context = LocalPlayer.play(log.recording(), configuration.sessions(), summarizer);
                if (context.isEmpty()) {
                    LogOptions.report(err, "warning: " + log.name() + ": its events leave no session to print");
                    continue;
                }
                print(context.get());
                if (!Fit.holds(context.get())) {
                    throw new LogException(Fit.complaint(context.get()));
                }
            } catch (LogException e) {
                LogOptions.report(err, log.name() + ": " + e.getMessage());
                good = false;
            }
        }
        return good ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private List<Log> chosen(List<Log> logs) {
        String id = session;
        if (id == null || logs.isEmpty()) {
            return logs;
        }
        List<Log> named = logs.stream()
                .filter(log -> log.recording().sessionId().equals(id))
                .toList();
        if (named.isEmpty()) {
            throw CommandFailure.badSetting(file + " holds no session " + Refusal.quoted(id) + "; its first is "
                    + Refusal.quoted(logs.get(0).recording().sessionId()));
        }
        return named;
    }

    /** Items keep their bytes, so each takes one line. */
    private void print(Context context) throws JsonProcessingException {
        DefaultPrettyPrinter layout = new DefaultPrettyPrinter(
                        Separators.createDefaultInstance().withObjectFieldValueSpacing(Separators.Spacing.AFTER))
                .withObjectIndenter(LINES)
                .withArrayIndenter(LINES);
        PrintWriter out = spec.commandLine().getOut();
        out.print(new String(Json.MAPPER.writer(layout).writeValueAsBytes(context), UTF_8) + "\n");
        out.flush();
    }
}
