package io.compactor.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.cli.CommandFailure;
import io.compactor.cli.run.agent.Launch;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;

/**
 * The {@code compactor} script, which starts the agent. A JVM would take its signals and recode its arguments. The script's
 * {@code run_agent} is the other end of this exchange.
 */
final class Launcher {
    /** The path that starts another command. */
    final String script;

    private final CompletableFuture<Void> agentEnded = new CompletableFuture<>();

    private Launcher(String script) {
        this.script = script;
    }

    /** From here on, this JVM ends when the script is killed. */
    static Launcher connect() {
        String script = System.getProperty("compactor.launcher");
        if (script == null) {
            throw CommandFailure.badSetting("`run` must be started by the `compactor` script");
        }
        Launcher launcher = new Launcher(script);
        Thread listener = new Thread(launcher::listen, "compactor-launcher");
        listener.setDaemon(true);
        listener.start();
        return launcher;
    }

    /** The script writes the agent's process id, and another word when the agent has ended. */
    private void listen() {
        Scanner news = new Scanner(System.in, UTF_8);
        Optional<ProcessHandle> agent = news.hasNextLong() ? ProcessHandle.of(news.nextLong()) : Optional.empty();
        if (news.hasNext()) {
            agentEnded.complete(null);
        } else {
            // SIGKILL is the one signal that the script cannot pass on.
            agent.ifPresent(ProcessHandle::destroyForcibly);
            Runtime.getRuntime().halt(1);
        }
    }

    /** Has the script run the command that its last {@code words} arguments make, and returns when the agent has ended. */
    void run(int words, Launch launch) throws IOException {
        StringBuilder plan = new StringBuilder();
        launch.variables().forEach((name, value) -> plan.append("$" + name + "=" + value + "\0"));
        plan.append("@" + words + "\0");
        launch.inserted().forEach(word -> plan.append("+" + word + "\0"));
        for (int at = 1; at < words; at++) {
            if (!launch.removed().contains(at)) {
                plan.append("@" + (words - at) + "\0");
            }
        }
        try (OutputStream pipe = new FileOutputStream("/dev/fd/3")) {
            pipe.write(plan.append(".\0").toString().getBytes(UTF_8));
        }
        agentEnded.join();
    }
}
