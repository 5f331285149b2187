package io.compactor.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import io.compactor.testing.TestService;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code compactor run} with shell commands for agents. */
class RunIT {
    private static final String POST = "curl -sSf \"$OPENAI_BASE_URL/chat/completions\" -d @request.json";

    /** A test that was started in a shell's background inherits an ignored SIGINT, which no script can trap. */
    private static final String INTERRUPTIBLE =
            "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])";

    /** Starts a command on a terminal, and types Ctrl-C and then a line at it. */
    private static final String TERMINAL = """
            import os, pty, signal, sys
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            pid, terminal = pty.fork()
            if not pid:
                os.execv(sys.argv[1], sys.argv[1:])
            seen = b""
            for prompt, keys in [(b"on a terminal", b"\\x03"), (b"interrupted", b"hello\\n"), (b"compactor inspect", b"")]:
                while prompt not in seen:
                    seen += os.read(terminal, 999)
                os.write(terminal, keys)
            print(seen.decode(), "code", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            """;

    @TempDir
    private Path directory;

    private final StandInModel model = new StandInModel();
    private final Map<String, String> variables = Map.of("OPENAI_BASE_URL", model.url());
    private Runs runs;

    @BeforeEach
    void install() throws IOException {
        runs = new Runs(directory);
    }

    @AfterEach
    void stop() throws IOException {
        runs.close();
        model.close();
    }

    @Test
    void theAgentKeepsItsArgumentsInputTerminalSignalsAndExitCode() throws IOException {
        Path python = Needs.program("python3");
        try (Program keeper = runs.idle("", variables)) {
            keeper.awaitOutput("/proxy/");
            List<ProcessHandle> service = runs.services();

            String quoted = "echo in | \"$@\" \"$(printf 'caf\\303\\251')\" '' -- --help '$HOME *'";
            List<String> piped = new ArrayList<>(List.of("/bin/sh", "-c", quoted, "sh"));
            piped.addAll(shell("", "cat; printf '[%s]' \"$@\" \"$MALLOC_ARENA_MAX\"; exit 7"));
            Program.Result result = Program.run(directory, runs.environment(variables), piped);
            assertThat(result.out()).isEqualTo("in\n[café][][--][--help][$HOME *][]");
            assertThat(result.exitCode()).isEqualTo(7);
            assertThat(result.err()).contains("code will write the summaries", "No model call of this run");

            List<String> typed = new ArrayList<>(List.of(python.toString(), "-c", TERMINAL));
            typed.addAll(shell(
                    "",
                    "trap 'echo interrupted' INT; [ -t 0 -a -t 1 ] && echo on a terminal;"
                            + " until read line; do :; done; echo \"got $line\"; exit 3"));
            assertThat(Program.run(directory, runs.environment(variables), typed)
                            .success())
                    .containsOnlyOnce("interrupted")
                    .contains("got hello", "code 3");

            try (Program run = start("trap 'exit 5' TERM; echo waiting; while sleep 0.1; do :; done")) {
                run.awaitOutput("waiting");
                assertThat(run.terminate().exitCode()).isEqualTo(5);
            }
            List<String> waiting = new ArrayList<>(List.of(python.toString(), "-c", INTERRUPTIBLE));
            waiting.addAll(shell("", "echo waiting; while sleep 0.1; do :; done"));
            try (Program run = Program.isolated(directory, runs.environment(variables), waiting)) {
                run.awaitOutput("waiting");
                signal("INT", run.pid());
                assertThat(run.awaitExit().exitCode()).isEqualTo(130);
            }
            List<Object> wholeGroup = new ArrayList<>(List.of(Needs.program("setsid"), "--wait"));
            wholeGroup.addAll(shell("", "kill -TERM 0"));
            assertThat(Program.run(directory, runs.environment(variables), wholeGroup)
                            .exitCode())
                    .isEqualTo(143);
            assertThat(runs.services()).hasSize(1).isEqualTo(service);
        }
    }

    @Test
    void runsShareAServiceThatSurvivesACrashEndsAfterTheLastAndKeepsItsSessions() throws IOException {
        writeALongRequest();
        String options = "--context-window 8000";
        String name;
        try (Program first = runs.idle(options, variables);
                Program second = Program.isolated(
                        directory, runs.environment(variables), shell(options, "echo $$; exec sleep 3600"))) {
            URI url = URI.create(first.awaitOutput("http://[^/]+"));
            ProcessHandle agent =
                    ProcessHandle.of(Long.parseLong(second.awaitOutput("\\d+"))).orElseThrow();
            assertThat(runs.services()).hasSize(1);

            Program.Result twice = run(options, POST + "; " + POST);
            assertThat(twice.err()).containsPattern("2 requests: about [\\d,]+ tokens sent with .*: [89]\\d% saved");
            assertThat(run(options, POST).err()).contains("1 request: ");
            assertThat(model.calls()).hasSize(3).allMatch(call -> call.text().contains("<compacted_history"));
            assertThat(first.terminate().exitCode()).isEqualTo(143);
            name = twice.err().replaceAll("(?s).*compactor inspect (\\w+).*", "$1");

            ProcessHandle crashed = runs.services().get(0);
            crashed.destroyForcibly();
            await().atMost(Duration.ofMinutes(2))
                    .until(runs::services, alive -> !alive.isEmpty() && !alive.contains(crashed));
            assertThat(TestService.send(url, "GET", "/healthz", null).statusCode())
                    .isEqualTo(200);

            signal("KILL", second.pid());
            runs.awaitNoService();
            assertThat(agent.info().command()).isEmpty();
        }

        try (Program inspector = Program.isolated(
                directory,
                runs.environment(Map.of()),
                List.of("/bin/sh", "-c", "exec \"$@\" 2>&1", "sh", runs.launcher, "inspect", name))) {
            URI url = URI.create(inspector.awaitOutput("The inspector is at (http://[^/]+)"));
            assertThat(TestService.send(url, "GET", "/v1/sessions", null).body())
                    .contains("\"session_id\":\"history/");

            run(options, POST).success();
            inspector.succeeded();
            assertThat(model.calls().get(3).bytes())
                    .isEqualTo(model.calls().get(2).bytes());
        }
    }

    @Test
    void observingForwardsTheRequestUntouchedAndReportsWhatWouldBeSaved() throws IOException {
        byte[] request = writeALongRequest();

        Program.Result result = run("--observe --context-window 8000", POST);

        result.success();
        assertThat(model.calls())
                .singleElement()
                .extracting(StandInModel.Call::bytes)
                .isEqualTo(request);
        assertThat(result.err()).containsPattern("would have been sent .*: [89]\\d% saved");
    }

    @Test
    void aRunThatEndsWhileTheServiceStartsLeavesNothingRunning() {
        try (Program run = start("exec sleep 3600")) {
            ProcessHandle launcher = ProcessHandle.of(run.pid()).orElseThrow();
            List<ProcessHandle> started = await().atMost(Duration.ofMinutes(1))
                    .until(
                            () -> launcher.descendants().toList(),
                            all -> all.stream()
                                    .anyMatch(one ->
                                            one.info().commandLine().orElse("").contains("run-service")));

            assertThat(run.terminate().exitCode()).isEqualTo(143);

            await().atMost(Duration.ofMinutes(2))
                    .until(() -> started.stream()
                            .allMatch(one -> one.info().command().isEmpty()));
        }
    }

    @Test
    void aMistakeIsReportedBeforeAnythingStarts() {
        Program.Result missing =
                Program.run(directory, runs.environment(variables), runs.command("", List.of("no-such-agent")));
        assertThat(missing).isEqualTo(new Program.Result(127, "", "compactor: no-such-agent: command not found\n"));

        Program.Result small = run("--context-window 5", "echo started");
        assertThat(small.exitCode()).isEqualTo(2);
        assertThat(small.err()).contains("context_window");

        Map<String, String> secret = Map.of("OPENAI_BASE_URL", "http://me:hunter2@127.0.0.1/v1");
        Program.Result password = Program.run(directory, runs.environment(secret), shell("", "echo started"));
        assertThat(password.exitCode()).isEqualTo(2);
        assertThat(password.err()).contains("without a password").doesNotContain("hunter2");
        assertThat(runs.state).doesNotExist();
    }

    private byte[] writeALongRequest() throws IOException {
        Needs.program("curl");
        ObjectNode request = Json.object().put("model", "any");
        ArrayNode messages = request.putArray("messages");
        for (int turn = 0; turn <= 60; turn++) {
            messages.addObject()
                    .put("role", turn % 2 == 0 ? "user" : "assistant")
                    .put("content", ("Turn " + turn + " goes on. ").repeat(turn % 2 == 0 ? 1 : 200));
        }
        return Files.readAllBytes(Files.write(directory.resolve("request.json"), Json.bytes(request)));
    }

    private void signal(String name, long pid) {
        Program.run(directory, Map.of(), List.of("/bin/sh", "-c", "kill -" + name + " " + pid))
                .success();
    }

    private List<String> shell(String options, String script) {
        return runs.command(options, List.of("sh", "-c", script, "sh"));
    }

    private Program start(String script) {
        return Program.isolated(directory, runs.environment(variables), shell("", script));
    }

    private Program.Result run(String options, String script) {
        return Program.run(directory, runs.environment(variables), shell(options, script));
    }
}
