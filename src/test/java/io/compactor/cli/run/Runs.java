package io.compactor.cli.run;

import static org.awaitility.Awaitility.await;

import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The launcher as it is installed, with a state directory of its own. */
final class Runs implements AutoCloseable {
    final Path launcher;
    final Path state;

    Runs(Path directory) throws IOException {
        Needs.program("bash");
        Path installed = Files.createDirectories(directory.resolve("installed"));
        for (String file : List.of("compactor", "jvm.options", "target/compactor.jar")) {
            Files.copy(
                    Path.of(file), installed.resolve(Path.of(file).getFileName()), StandardCopyOption.COPY_ATTRIBUTES);
        }
        Files.createSymbolicLink(installed.resolve("lib"), Path.of("target/lib").toAbsolutePath());
        launcher = installed.resolve("compactor");
        state = directory.resolve("state");
    }

    Map<String, String> environment(Map<String, String> more) {
        Map<String, String> variables = new HashMap<>(Map.of(
                "PATH",
                "/usr/bin:/bin",
                "HOME",
                state.toString(),
                "XDG_STATE_HOME",
                state.toString(),
                "BROWSER",
                "true",
                "JAVA_HOME",
                System.getProperty("java.home"),
                "JAVA_OPTS",
                "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx768m"));
        variables.putAll(more);
        return variables;
    }

    /** {@code compactor run} with options, which are separated by spaces, and a command. */
    List<String> command(String options, List<String> agent) {
        List<String> command = new ArrayList<>(List.of(launcher.toString()));
        command.addAll(List.of(("run " + options + " --").split(" +")));
        command.addAll(agent);
        return command;
    }

    /** A run that does nothing but keep its service. Its output is the base URL that it was given. */
    Program idle(String options, Map<String, String> variables) {
        List<String> agent = List.of("sh", "-c", "echo \"$OPENAI_BASE_URL\"; exec sleep 3600");
        return Program.isolated(launcher.getParent(), environment(variables), command(options, agent));
    }

    List<Path> files() throws IOException {
        try (Stream<Path> files = Files.walk(state)) {
            return files.filter(Files::isRegularFile).toList();
        }
    }

    /** The services that have been started and still run. */
    List<ProcessHandle> services() throws IOException {
        List<ProcessHandle> alive = new ArrayList<>();
        Path root = Files.createDirectories(state.resolve("compactor"));
        try (Stream<Path> folders = Files.list(root)) {
            for (Path log : folders.map(folder -> folder.resolve("service.log")).toList()) {
                Pattern.compile("Ready: .*, process (\\d+)")
                        .matcher(Files.readString(log))
                        .results()
                        .flatMap(found -> ProcessHandle.of(Long.parseLong(found.group(1))).stream())
                        // A process that has ended has no command, even before it is reaped.
                        .filter(process -> process.info().command().isPresent())
                        .forEach(alive::add);
            }
        }
        return alive;
    }

    void awaitNoService() {
        await().atMost(Duration.ofMinutes(2)).until(this::services, List::isEmpty);
    }

    @Override
    public void close() throws IOException {
        services().forEach(ProcessHandle::destroyForcibly);
        awaitNoService();
    }
}
