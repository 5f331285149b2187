package io.compactor.cli.dev;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.LogCommand;
import io.compactor.cli.Ports;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GivingUpIT {
    @AutoClose
    private final StandInModel model = new StandInModel();

    @TempDir
    Path directory;

    @Test
    void aClusterThatNeverAnswersEndsTheCommandWithTheCause() throws IOException {
        Path config = Files.writeString(directory.resolve("compactor.yaml"), "kafka: {connect_timeout: 1s}");
        try (ServerSocket mute = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            Map.of(Ports.free(), "the connection is refused", mute.getLocalPort(), "the port is open")
                    .forEach((port, cause) -> {
                        LogCommand replay = LogCommand.run(
                                "replay",
                                LogCommand.EXAMPLE,
                                "--config",
                                config,
                                "--bootstrap-servers=127.0.0.1:" + port);

                        assertThat(replay.exitCode()).isOne();
                        assertThat(replay.err()).contains("no Kafka broker answered at 127.0.0.1:" + port, cause);
                    });
        }
    }

    @Test
    void aSignalAndALostClusterEachEndAReplayWithTheirOwnCauseAndLeaveNoFiles() throws Exception {
        var unused = model.hold();
        EmbeddedBroker broker = EmbeddedBroker.temporary();
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()));
                Program interrupted = replay(broker);
                Program abandoned = replay(broker, "--open");
                Program tail = follow(broker, admin)) {
            model.awaitCalls(2);

            Program.Result signalled = interrupted.terminate();
            assertThat(signalled.exitCode()).isEqualTo(143);
            assertThat(complaints(signalled))
                    .containsExactly("compactor: interrupted; removing the replay's topics and files");
            assertThat(admin.listTopics().names().get())
                    .filteredOn(name -> name.endsWith(".conversation-events"))
                    .hasSize(1);

            broker.close();
            for (Program program : List.of(abandoned, tail)) {
                Program.Result result = program.awaitExit();
                assertThat(result.exitCode()).isOne();
                assertThat(complaints(result)).singleElement().asString().contains("the connection is refused");
            }
            assertThat(abandoned.output()).contains("* remain there");
            assertThat(directory.resolve("browser.url")).content().endsWith("/#session=coding-session.jsonl\n");
            assertThat(directory.resolve("tmp")).isDirectoryNotContaining("glob:**/compactor*");
        } finally {
            broker.close();
        }
    }

    private static List<String> complaints(Program.Result result) {
        assertThat(result.out()).doesNotContain("\tat ", "contexts fit");
        return result.out()
                .lines()
                .filter(line -> line.startsWith("compactor: "))
                .toList();
    }

    private Program follow(EmbeddedBroker broker, Admin admin) throws Exception {
        admin.createTopics(List.of(new NewTopic("compacted-windows", 1, (short) 1)))
                .all()
                .get();
        return Program.compactor(environment(broker), "windows", "--follow");
    }

    private Program replay(EmbeddedBroker broker, String... flags) throws IOException {
        List<Object> command = Program.compactorCommand("replay", LogCommand.EXAMPLE, "--wait-for-summaries");
        command.addAll(List.of(flags));
        command.add(1, "-Djava.io.tmpdir=" + Files.createDirectories(directory.resolve("tmp")));
        return Program.start(environment(broker), command.toArray());
    }

    private Map<String, String> environment(EmbeddedBroker broker) throws IOException {
        Path browser = directory.resolve("browser");
        if (!Files.exists(browser)) {
            Files.writeString(browser, "#!/bin/sh\necho \"$1\" >\"$0.url\"\n");
            assertThat(browser.toFile().setExecutable(true)).isTrue();
        }
        return Map.of(
                "BROWSER",
                browser.toString(),
                "KAFKA_BOOTSTRAP_SERVERS",
                broker.bootstrapServers(),
                "COMPACTOR_KAFKA_CONNECT_TIMEOUT",
                "8s",
                "COMPACTOR_SUMMARIZERS",
                "{default: {model: stand-in, base_url: '" + model.url() + "'}}");
    }
}
