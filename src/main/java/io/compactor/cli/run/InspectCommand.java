package io.compactor.cli.run;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.CommandFailure;
import io.compactor.cli.Service;
import io.compactor.cli.dev.WebBrowser;
import io.compactor.cli.run.ServiceFolder.Lock;
import io.compactor.cli.run.agent.Invocation;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Shows the sessions of a shared service, whether it is running or not. */
@Command(
        name = "inspect",
        header = "Open the inspector on the sessions of `compactor run`.",
        description = "It needs no key. It keeps running until Ctrl-C, or until a run needs those sessions.",
        footer = {"%nExample:", "  compactor inspect 3fa9c1d27b40"})
@SuppressWarnings("NullAway.Init")
public final class InspectCommand implements Callable<Integer> {
    private static final int POLL_MILLIS = 100;

    @Parameters(paramLabel = "NAME", description = "The name that `compactor run` printed at its end.")
    private String name;

    @Spec
    private CommandSpec spec;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path root = ServiceFolder.root(new Invocation(List.of(), System.getenv(), Path.of("")));
        if (!name.matches("\\p{XDigit}+") || !Files.isDirectory(root.resolve(name))) {
            throw CommandFailure.badSetting("no run has left sessions under that name in " + root);
        }
        try (ServiceFolder folder = new ServiceFolder(root.resolve(name))) {
            while (folder.isHeld(Lock.RUNS) || !folder.take(Lock.SERVICE)) {
                Optional<URI> url = folder.url();
                if (url.isPresent() && folder.isHeld(Lock.RUNS)) {
                    show(url.get(), "while an agent runs");
                    return ExitCode.OK;
                }
                Thread.sleep(POLL_MILLIS);
            }
            serve(folder);
        }
        return ExitCode.OK;
    }

    private void serve(ServiceFolder folder) throws IOException, InterruptedException {
        folder.withdraw();
        ObjectNode settings = Json.read(Files.readAllBytes(folder.settings()), ObjectNode.class);
        settings.putObject("log").put("level", "warn");
        try (LocalService service = new LocalService(folder, settings, Service.Observer.NONE)) {
            show(service.awaitReady(), "until you press Ctrl-C, or a run takes it over");
            service.serveUntil(() -> folder.isHeld(Lock.RUNS));
        }
    }

    private void show(URI url, String howLong) {
        PrintWriter err = spec.commandLine().getErr();
        err.println("The inspector is at " + url + "/ " + howLong + ".");
        err.flush();
        WebBrowser.open(url.resolve("/"));
    }
}
