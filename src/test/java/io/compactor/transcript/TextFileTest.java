package io.compactor.transcript;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.Charset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("deprecation")
class TextFileTest {
    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aTextReadsAlikeWithOrWithoutAByteOrderMark(Charset charset) {
        for (String text : new String[] {"{\"a\":\"é語😀\"}", ""}) {
            assertThat(TextFile.toUtf8(text.getBytes(charset))).isEqualTo(text.getBytes(UTF_8));
            assertThat(TextFile.toUtf8(("\uFEFF" + text).getBytes(charset))).isEqualTo(text.getBytes(UTF_8));
        }
    }

    @Test
    void malformedBytesAreLeftForTheParserToReport() {
        for (byte[] malformed : new byte[][] {{'"', (byte) 0xE9, '"', ' '}, {0, 0, '{', 0}}) {
            assertThat(Json.utf8(malformed)).isEqualTo(malformed);
        }
        assertThat(Json.text(new byte[] {'c', 'a', 'f', (byte) 0xE9})).isEqualTo("caf\uFFFD");
    }
}
