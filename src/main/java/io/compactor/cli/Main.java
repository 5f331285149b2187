package io.compactor.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.cli.dev.CompactCommand;
import io.compactor.cli.dev.CompareCommand;
import io.compactor.cli.dev.DevCommand;
import io.compactor.cli.dev.ReplayCommand;
import io.compactor.cli.dev.TrialCommand;
import io.compactor.cli.run.InspectCommand;
import io.compactor.cli.run.RunCommand;
import io.compactor.cli.run.ServiceCommand;
import io.compactor.topology.PipelineException;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The command line. */
@Command(
        name = "compactor",
        description = "Keeps LLM agents' conversations inside their context windows, in the background.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpAutoWidth = true,
        subcommands = {
            RunCommand.class,
            InspectCommand.class,
            ServiceCommand.class,
            ReplayCommand.class,
            CompactCommand.class,
            CompareCommand.class,
            TrialCommand.class,
            DevCommand.class,
            ServeCommand.class,
            TopicsCommand.class,
            SessionsCommand.class,
            ContextCommand.class,
            TailCommand.Windows.class,
            TailCommand.Rejections.class,
            Main.Completion.class,
            CommandLine.HelpCommand.class,
        })
public final class Main implements Callable<Integer> {
    private static final String[] FOOTER = {
        "%nExamples:",
        "  compactor run -- claude               Compact an unchanged agent",
        "  compactor replay session.jsonl        Play an agent's log; no key or Docker",
        "  compactor dev                         Run everything on this machine",
        "  compactor sessions                    List a running service's sessions",
        "  compactor serve --bootstrap-servers kafka:9092 --config compactor.yaml",
        "%nExit codes: 0 done, 1 failed, 2 a wrong flag or setting."
    };

    public static void main(String[] arguments) {
        // Java 17 keeps an idle connection for 20 minutes, long after a NAT gateway has dropped it without a word.
        System.getProperties().putIfAbsent("jdk.httpclient.keepalive.timeout", "30");
        // Java would not send the login in HTTPS_PROXY to the proxy.
        System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
        System.exit(commandLine()
                .setOut(new PrintWriter(System.out, true, UTF_8))
                .setErr(new PrintWriter(System.err, true, UTF_8))
                .execute(arguments));
    }

    static CommandLine commandLine() {
        CommandLine line = new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((mistake, arguments) -> misused(mistake))
                .setExecutionExceptionHandler(Main::failed);
        line.getCommandSpec().subcommands().forEach((name, command) -> command.setStopAtPositional(name.equals("run")));
        line.getCommandSpec().usageMessage().footer(FOOTER);
        return line;
    }

    @CommandLine.Spec
    @SuppressWarnings("NullAway.Init")
    private CommandLine.Model.CommandSpec spec;

    @Override
    public Integer call() {
        spec.commandLine().usage(spec.commandLine().getErr());
        return ExitCode.USAGE;
    }

    private static int misused(ParameterException mistake) {
        String advice = mistake instanceof UnmatchedArgumentException unmatched
                        && !unmatched.getSuggestions().isEmpty()
                ? "did you mean " + unmatched.getSuggestions().get(0) + "?"
                : "see `" + mistake.getCommandLine().getCommandSpec().qualifiedName() + " --help`";
        report(mistake.getCommandLine(), mistake.getMessage() + "; " + advice);
        return ExitCode.USAGE;
    }

    /** Anything but a failure that its user can fix is a bug, and keeps its stack trace. */
    private static int failed(Exception failure, CommandLine line, ParseResult parsed) throws Exception {
        if (!(failure instanceof CommandFailure || failure instanceof PipelineException)) {
            throw failure;
        }
        LoggerFactory.getLogger(Main.class).debug("The command failed", failure);
        report(line, String.valueOf(failure.getMessage()));
        return failure instanceof CommandFailure known ? known.exitCode() : ExitCode.SOFTWARE;
    }

    private static void report(CommandLine line, String message) {
        line.getErr().println("compactor: " + message.strip().replaceAll("\\s*\\R\\s*", " "));
        line.getErr().flush();
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = Main.class.getPackage().getImplementationVersion();
            return new String[] {"compactor " + Objects.toString(version, "(not packaged)")};
        }
    }

    @Command(
            name = "completion",
            header = "Print a script that completes commands in bash and zsh.",
            description = "Source it in the current shell, or from its start-up file.",
            footer = {"%nExample:", "  source <(compactor completion)"})
    @SuppressWarnings("NullAway.Init")
    static final class Completion implements Runnable {
        @CommandLine.Spec
        private CommandLine.Model.CommandSpec spec;

        @Override
        public void run() {
            spec.commandLine()
                    .getOut()
                    .println(AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
        }
    }
}
