package io.compactor.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TraceparentTest {
    private static final String IDS = "-0123456789abcdef0123456789abcdef-0123456789abcdef-01";

    @Test
    void itIsReadFromItsOwnHeaderOrFromThatOfCloudEvents() {
        byte[] value = ("00" + IDS).getBytes(UTF_8);
        assertThat(Traceparent.of(new RecordHeaders().add("traceparent", value)))
                .isEqualTo("00" + IDS);
        assertThat(Traceparent.of(new RecordHeaders().add("ce_traceparent", value)))
                .isEqualTo("00" + IDS);
        assertThat(Traceparent.of(new RecordHeaders().add("traceparent", null))).isNull();
    }

    @Test
    void aLaterVersionIsPassedOnAsTheKnownOne() {
        assertThat(Traceparent.validated("01" + IDS + "-more")).isEqualTo("00" + IDS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "ff" + IDS,
                "00" + IDS + "-more",
                "00" + IDS + "\n",
                "00-0123456789ABCDEF0123456789abcdef-0123456789abcdef-01",
                "00-00000000000000000000000000000000-0123456789abcdef-01",
                "00-0123456789abcdef0123456789abcdef-0000000000000000-01"
            })
    void anInvalidOneIsDropped(String text) {
        assertThat(Traceparent.validated(text)).isNull();
    }
}
