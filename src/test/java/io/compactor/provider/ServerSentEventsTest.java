package io.compactor.provider;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerSentEventsTest {
    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n", "\r"})
    void framesAreFoundWhereverTheChunksEnd(String lineEnd) {
        byte[] stream = "event: a\ndata: {\"n\":\ndata: \"é\"}\n\n: comment\n\ndata:{\"n\":\"b\"}\n\n"
                .replace("\n", lineEnd)
                .getBytes(UTF_8);
        for (int cut = 0; cut <= stream.length; cut++) {
            ServerSentEvents frames = new ServerSentEvents();
            List<byte[]> found = new ArrayList<>(frames.add(Arrays.copyOfRange(stream, 0, cut)));
            found.addAll(frames.add(Arrays.copyOfRange(stream, cut, stream.length)));

            assertThat(found.stream()
                            .flatMap(frame -> ServerSentEvents.eventIn(frame).stream())
                            .map(event -> event.path("n").asText()))
                    .containsExactly("é", "b");
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            found.forEach(all::writeBytes);
            all.writeBytes(frames.unfinished());
            assertThat(all.toByteArray()).isEqualTo(stream);
        }
    }
}
