package io.compactor.cli.run;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.run.ServiceFolder.Lock;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

/** The process that runs share. It reads its settings from standard input, and ends when no run is left. */
@Command(name = ServiceCommand.NAME, hidden = true, header = "Serve the agents of `compactor run`, which starts this.")
@SuppressWarnings("NullAway.Init")
public final class ServiceCommand implements Callable<Integer> {
    static final String NAME = "run-service";

    private static final Logger LOG = LoggerFactory.getLogger(ServiceCommand.class);

    @Parameters(paramLabel = "DIR", description = "For topics, state and locks.")
    private Path directory;

    @Override
    public Integer call() throws IOException, InterruptedException {
        ObjectNode settings = Json.read(System.in.readAllBytes(), ObjectNode.class);
        try (ServiceFolder folder = new ServiceFolder(directory)) {
            folder.lock(Lock.SERVICE, false);
            folder.withdraw();
            folder.write(folder.settings(), forTheInspector(settings).toString());
            try (LocalService service =
                    new LocalService(folder, settings, new RunRecall(new Ledger.Writer(folder.runs())))) {
                URI url = service.awaitReady();
                folder.announce(url);
                LOG.info(
                        "Ready: HTTP at {}, process {}",
                        url,
                        ProcessHandle.current().pid());
                service.serveUntil(() -> hasNoRunLeft(folder));
                folder.withdraw();
                LOG.info("Stopping");
            }
        }
        return ExitCode.OK;
    }

    private static boolean hasNoRunLeft(ServiceFolder folder) throws IOException {
        if (!folder.take(Lock.RUNS)) {
            return false;
        }
        // A run that was killed leaves its ledger behind.
        Utils.delete(folder.runs().toFile());
        return true;
    }

    /** The inspector calls no model, so it gets nothing that could hold a key. */
    private static ObjectNode forTheInspector(ObjectNode settings) {
        ObjectNode kept = settings.deepCopy().retain("policy", "limits", "summarizers", "erase_within");
        for (var summarizer : kept.path("summarizers")) {
            ((ObjectNode) summarizer)
                    .retain("api", "model", "context_window", "timeout", "fallback")
                    .put("base_url", "http://unused.invalid");
        }
        return kept.put("role", "processor");
    }
}
