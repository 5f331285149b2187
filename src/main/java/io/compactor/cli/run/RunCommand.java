package io.compactor.cli.run;

import io.compactor.cli.CommandFailure;
import io.compactor.cli.ConfigOption;
import io.compactor.cli.Configuration;
import io.compactor.cli.Ports;
import io.compactor.cli.run.agent.Agent;
import io.compactor.cli.run.agent.Invocation;
import io.compactor.cli.run.agent.Launch;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Puts the proxy between an agent and its provider for one run. */
@Command(
        name = "run",
        header = "Run an unchanged agent, and compact its context.",
        description = "Runs with the same settings share one local service, which keeps their sessions for a resume."
                + " None of the agent's files is edited, and the exit code is the agent's.",
        showEndOfOptionsDelimiterInUsageHelp = true,
        footer = {
            "%nExamples:",
            "  compactor run -- claude",
            "  compactor run --context-window 100000 -- codex resume --last",
            "  compactor run --observe -- python agent.py"
        })
@SuppressWarnings("NullAway.Init")
public final class RunCommand implements Callable<Integer> {
    @Option(
            names = "--context-window",
            paramLabel = "N",
            description = "The window to keep requests in, at most the model's. Default: the configured policy's.")
    private @Nullable Integer contextWindow;

    @Option(names = "--observe", description = "Forward every request untouched, and report what would be saved.")
    private boolean observes;

    @Option(names = "--no-recall", description = "Do not give the agent the MCP tools that search its whole history.")
    private boolean noRecall;

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Parameters(
            paramLabel = "COMMAND",
            arity = "1..*",
            description = "claude, codex, opencode, pi, or any command that reads ANTHROPIC_BASE_URL or"
                    + " OPENAI_BASE_URL, with its arguments.")
    private List<String> command;

    @Spec
    private CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        Launcher launcher = Launcher.connect();
        Configuration given =
                config.flag("policy.context_window", contextWindow).load();
        Invocation invocation =
                new Invocation(command, System.getenv(), Path.of("").toAbsolutePath());
        Agent agent = Agent.of(invocation);
        ServiceSettings settings = new ServiceSettings(given, invocation, agent.endpoints(), observes);
        String name = settings.fingerprint();
        Path path = ServiceFolder.root(invocation).resolve(name);
        say(settings.describe(agent.endpoints()));
        try (ServiceFolder folder = new ServiceFolder(path)) {
            URI url = new SharedService(folder, settings, launcher).join();
            try (Ledger ledger = Ledger.open(folder.runs())) {
                Launch launch = agent.redirect(
                        endpoint -> url + "/proxy/" + settings.nameOf(endpoint) + "~" + ledger.run() + "/v1",
                        path,
                        observes || noRecall ? null : RunRecall.url(url, ledger.run()));
                launcher.run(command.size(), pastOtherProxies(launch, invocation));
                say(ledger.report(observes));
            }
        } catch (IOException e) {
            throw new CommandFailure("cannot run a service in " + path + ": " + e, e);
        }
        say("To open the inspector: compactor inspect " + name);
        return ExitCode.OK;
    }

    /** A proxy that the user has set for all HTTP would not reach this machine's loopback. */
    private static Launch pastOtherProxies(Launch launch, Invocation invocation) {
        if (invocation.environment().keySet().stream().noneMatch(name -> name.matches("(?i)(https?|all)_proxy"))) {
            return launch;
        }
        String exempt = Stream.of("no_proxy", "NO_PROXY")
                .flatMap(name -> invocation.variable(name).stream())
                .findFirst()
                .map(hosts -> hosts.equals("*") ? hosts : hosts + "," + Ports.LOOPBACK)
                .orElse(Ports.LOOPBACK);
        Map<String, String> variables = new HashMap<>(launch.variables());
        variables.putAll(Map.of("no_proxy", exempt, "NO_PROXY", exempt));
        return new Launch(variables, launch.inserted(), launch.removed());
    }

    private void say(String line) {
        PrintWriter err = spec.commandLine().getErr();
        err.println("compactor: " + line);
        err.flush();
    }
}
