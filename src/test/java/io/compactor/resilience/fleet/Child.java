package io.compactor.resilience.fleet;

import io.compactor.testing.Needs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** A process that a test starts, stops and starts again. The kernel kills it when the test's JVM ends in any way. */
public final class Child implements AutoCloseable {
    public static final Path JAR = Path.of("target/compactor.jar").toAbsolutePath();

    /** The parent-death signal comes when the forking thread ends, so one that lasts forks them all. */
    private static final Executor FORKER = Executors.newSingleThreadExecutor(task -> {
        Thread thread = new Thread(task, "forker");
        thread.setDaemon(true);
        return thread;
    });

    private static final Set<Integer> PORTS = ConcurrentHashMap.newKeySet();

    private final String name;
    private final int port;
    private final Path log;
    private final ProcessBuilder builder;
    private volatile Process process;
    private volatile boolean wanted;

    public Child(String name, int port, Path logs, List<String> command, Map<String, String> environment) {
        this.name = name;
        this.port = port;
        this.log = logs.resolve(name + ".log");
        List<String> tethered = new ArrayList<>(List.of(Needs.program("setpriv").toString(), "--pdeathsig", "KILL"));
        tethered.addAll(command);
        builder = new ProcessBuilder(tethered)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        builder.environment().keySet().retainAll(Set.of("PATH", "LANG"));
        builder.environment().putAll(environment);
    }

    /** The start of a command for a JVM that starts quickly and takes little from its neighbours. */
    public static List<String> leanJava(int heapMebibytes, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-XX:+ExitOnOutOfMemoryError",
                "-Xmx" + heapMebibytes + "m"));
        command.addAll(List.of(arguments));
        return command;
    }

    /** Below the ephemeral range, so that no outgoing connection takes it while its owner is down. */
    public static int freePort() {
        while (true) {
            int port = ThreadLocalRandom.current().nextInt(20_000, 30_000);
            try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                if (PORTS.add(socket.getLocalPort())) {
                    return port;
                }
            } catch (IOException taken) {
                PORTS.add(port);
            }
        }
    }

    public String name() {
        return name;
    }

    public int port() {
        return port;
    }

    public Child start() {
        process = CompletableFuture.supplyAsync(() -> fork(builder), FORKER).join();
        wanted = true;
        return this;
    }

    private static Process fork(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void kill() {
        wanted = false;
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }

    /** Sends SIGTERM, and waits for the end. */
    public void stop() {
        wanted = false;
        process.destroy();
        awaitExit();
    }

    /** For a process that is expected to end by itself. */
    public void mayEnd() {
        wanted = false;
    }

    public int awaitExit() {
        return process.onExit()
                .orTimeout(Patience.LIMIT.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    public void pause() {
        signal("STOP");
    }

    public void resume() {
        signal("CONT");
    }

    private void signal(String signal) {
        ProcessBuilder kill = new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid());
        if (fork(kill).onExit().join().exitValue() != 0) {
            throw new IllegalStateException(name + " did not take SIG" + signal);
        }
    }

    /** Throws if it has ended without being told to. */
    public void check() {
        if (wanted && !process.isAlive()) {
            List<String> lines = lines(log);
            throw new IllegalStateException(name + " ended by itself with code " + process.exitValue() + ":\n"
                    + String.join("\n", lines.subList(Math.max(0, lines.size() - 40), lines.size())));
        }
    }

    public long peakResidentBytes() {
        return lines(Path.of("/proc/" + process.pid() + "/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .map(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow();
    }

    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        kill();
    }
}
