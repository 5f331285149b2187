package io.compactor.cli.run;

import io.compactor.cli.CommandFailure;
import io.compactor.cli.run.ServiceFolder.Lock;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** A run's side of the service: it finds the one that is running, or starts it. */
record SharedService(ServiceFolder folder, ServiceSettings settings, Launcher launcher) {
    private static final int POLL_MILLIS = 50;
    private static final int WATCH_MILLIS = 500;
    private static final long LARGEST_LOG = 1 << 20;

    /** Returns once the service is ready. It then lasts until the folder is closed, and is started again if it dies. */
    URI join() throws IOException, InterruptedException {
        folder.lock(Lock.RUNS, true);
        URI url = findOrStart();
        Thread watcher = new Thread(this::watch, "compactor-watcher");
        watcher.setDaemon(true);
        watcher.start();
        return url;
    }

    private void watch() {
        try {
            while (true) {
                Thread.sleep(WATCH_MILLIS);
                findOrStart();
            }
        } catch (IOException | InterruptedException | CommandFailure e) {
            // The terminal is the agent's, and the service's log has the cause.
            LoggerFactory.getLogger(SharedService.class).debug("The service is no longer watched", e);
        }
    }

    @SuppressWarnings("try")
    private URI findOrStart() throws IOException, InterruptedException {
        try (FileLock starting = folder.lock(Lock.START, false)) {
            // The holder is a service, perhaps one that a killed run was starting, or an inspector that will give way.
            while (folder.isHeld(Lock.SERVICE)) {
                Optional<URI> url = folder.url();
                if (url.isPresent()) {
                    return url.get();
                }
                Thread.sleep(POLL_MILLIS);
            }
            folder.withdraw();
            Process service = start();
            while (service.isAlive()) {
                Optional<URI> url = folder.url();
                if (url.isPresent()) {
                    return url.get();
                }
                Thread.sleep(POLL_MILLIS);
            }
            throw new CommandFailure("the service did not start" + lastComplaint() + "; see " + folder.log());
        }
    }

    private Process start() throws IOException {
        if (folder.log().toFile().length() > LARGEST_LOG) {
            Files.delete(folder.log());
        }
        Process service = new ProcessBuilder(
                        launcher.script, ServiceCommand.NAME, folder.path().toString())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(folder.log().toFile()))
                .start();
        // A summarizer's headers may hold a key, so the settings go through no file.
        try (OutputStream input = service.getOutputStream()) {
            input.write(Json.bytes(settings.tree()));
        }
        return service;
    }

    private String lastComplaint() throws IOException {
        return Json.text(Files.readAllBytes(folder.log()))
                .lines()
                .reduce((earlier, later) -> later)
                .filter(line -> line.startsWith("compactor: "))
                .map(line -> line.substring("compactor".length()))
                .orElse("");
    }
}
