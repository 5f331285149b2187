package io.compactor.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.records.Refusal;
import io.compactor.session.NewerFormatException;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandRecordTest {
    private static final HexFormat HEX = HexFormat.of();

    static Stream<Arguments> pinned() {
        byte[] json = "{}".getBytes(UTF_8);
        return Stream.of(
                Arguments.of(
                        new CommandRecord(Topic.EVENTS, 3, 258, "r", "tp", json),
                        "c0 01 00 00000003 0000000000000102 01 72 02 7470 7b7d"),
                Arguments.of(
                        new CommandRecord(Topic.EVENTS, 0, 1, null, null, new byte[0]),
                        "c0 01 00 00000000 0000000000000001 00 00"),
                Arguments.of(
                        new CommandRecord(Topic.EVENTS, 0, 1, null, null, null),
                        "c0 01 01 00000000 0000000000000001 00 00"),
                Arguments.of(
                        new CommandRecord(Topic.RESULTS, 1, 2, null, null, json),
                        "c0 01 02 00000001 0000000000000002 00 00 7b7d"));
    }

    @ParameterizedTest
    @MethodSource("pinned")
    void theBytesOfACommandNeverChange(CommandRecord command, String spaced) {
        String hex = spaced.replace(" ", "");
        assertThat(HEX.formatHex(command.encode())).isEqualTo(hex);
        assertThat(CommandRecord.decode(HEX.parseHex(hex)))
                .usingRecursiveComparison()
                .isEqualTo(command);
    }

    @Test
    void theBytesOfAnEmptyCommandNeverChange() {
        assertThat(HEX.formatHex(CommandRecord.empty())).isEqualTo("c00103");
    }

    @Test
    void aNewerFormatIsNeverMisread() {
        assertThatThrownBy(() -> CommandRecord.decode(HEX.parseHex("c00200")))
                .isInstanceOf(NewerFormatException.class)
                .hasMessageContaining("format version 2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "7b7d", "c0", "c000", "c00109", "c0010000", "c00100000000000000000000000001ff"})
    void bytesThatIntakeDidNotWriteAreRefused(String hex) {
        assertThatThrownBy(() -> CommandRecord.decode(HEX.parseHex(hex))).isInstanceOf(Refusal.class);
    }
}
