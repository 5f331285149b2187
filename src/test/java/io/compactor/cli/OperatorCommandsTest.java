package io.compactor.cli;

import static io.compactor.cli.LogCommand.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class OperatorCommandsTest {
    static Stream<String> commands() {
        return Main.commandLine().getSubcommands().values().stream()
                .filter(command -> !command.getCommandSpec().usageMessage().hidden())
                .map(command -> command.getCommandName())
                .filter(name -> !name.equals("help"));
    }

    @ParameterizedTest
    @MethodSource("commands")
    void everyCommandHasAnExampleInItsHelpAndARowInTheManual(String command) throws IOException {
        LogCommand help = run(command, "--help");

        assertThat(help.exitCode()).isZero();
        assertThat(help.out()).containsPattern("(?s)\nExamples?:\n.*compactor " + command);
        assertThat(Files.readString(Path.of("docs/commands.md"))).containsPattern("\\| \\[?`" + command + "[ `]");
    }

    @Test
    void bashCompletesACommand(@TempDir Path directory) throws IOException {
        Path script = Files.writeString(
                directory.resolve("completion"), run("completion").out());
        String complete = "source \"$0\"; COMP_LINE='compactor rej'; COMP_WORDS=(compactor rej); COMP_CWORD=1;"
                + " _complete_compactor; echo \"${COMPREPLY[@]}\"";

        try (Program bash = Program.start(Map.of(), Needs.program("bash"), "-c", complete, script)) {
            assertThat(bash.succeeded()).endsWith("rejections\n");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "sessions --url=ftp://127.0.0.1, --url must look like",
        "sessions --url=http://[, --url must look like",
        "sessions --token-file=absent, cannot read absent",
        "sessions --status=fine, --status",
        "context, SESSION",
        "windows --since=lately, --since must be a duration"
    })
    void aWrongFlagIsNamed(String line, String message) {
        LogCommand result = run((Object[]) line.split(" ", -1));

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.err()).contains(message).hasLineCount(1);
    }

    @Test
    void aServiceThatIsDownIsOneLine() throws IOException {
        try (Socket neverListens = new Socket()) {
            neverListens.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

            LogCommand result = run("sessions", "--url", "127.0.0.1:" + neverListens.getLocalPort());

            assertThat(result.exitCode()).isEqualTo(1);
            assertThat(result.err()).contains("cannot reach the service").hasLineCount(1);
        }
    }
}
