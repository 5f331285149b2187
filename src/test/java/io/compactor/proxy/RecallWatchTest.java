package io.compactor.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RecallWatchTest {
    @Test
    void aCallCountsHoweverItsBytesArriveButAListOfToolsDoesNot() {
        AtomicInteger calls = new AtomicInteger();
        RecallWatch watch = new RecallWatch(true, calls::incrementAndGet);

        watch.accept("data: {\"response\":{\"tools\":[{\"name\":\"read_history\"}]}}\n\n".getBytes(UTF_8));
        assertThat(calls).hasValue(0);
        for (byte next : "data: {\"item\":{\"name\":\"mcp__compactor__read_history\"}}\n\n".getBytes(UTF_8)) {
            watch.accept(new byte[] {next});
        }
        assertThat(calls).hasValue(1);
    }
}
