package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A {@link Host} as the driver sees it. */
final class Child implements AutoCloseable {
    /** Sets answers apart from what the JVM itself prints. */
    static final String ANSWER = "answer:";

    private final Host.Part part;
    private final Process process;
    private final BufferedReader answers;
    private final Writer commands;

    Child(Host.Part part, List<String> jvmOptions) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("@" + Path.of(System.getProperty("bench.home"), "jvm.options"));
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Host.class.getName(), part.name()));
        this.part = part;
        process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        answers = process.inputReader(UTF_8);
        commands = process.outputWriter(UTF_8);
    }

    /** Returns the part's address once it runs. */
    String start(Path path) throws IOException {
        return ask(path.toString());
    }

    void stop() throws IOException {
        ask("");
    }

    private String ask(String command) throws IOException {
        commands.write(command + "\n");
        commands.flush();
        for (String line = answers.readLine(); line != null; line = answers.readLine()) {
            if (line.startsWith(ANSWER)) {
                return line.substring(ANSWER.length());
            }
        }
        throw new IOException("the process of " + part + " has ended");
    }

    /** Of all its threads: the collector's, the compiler's and RocksDB's too. */
    Duration cpu() {
        return process.info()
                .totalCpuDuration()
                .orElseThrow(() -> new IllegalStateException("the process of " + part + " has ended"));
    }

    @Override
    public void close() throws IOException {
        commands.close();
        try {
            process.waitFor(30, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            process.destroyForcibly();
        }
    }
}
