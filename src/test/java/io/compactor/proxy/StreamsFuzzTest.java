package io.compactor.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.provider.ServerSentEvents;
import io.compactor.testing.Fuzzed;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What the proxy learns from an answer does not depend on where its chunks end, and no byte goes missing. */
class StreamsFuzzTest extends Fuzzed {
    StreamsFuzzTest() {
        super("streams");
    }

    @Override
    protected void check(byte[] input) {
        for (byte[] answer : List.of(input, asEvents(input))) {
            assertThat(learnt(answer, 1 + input.length % 7)).isEqualTo(learnt(answer, answer.length + 1));
        }
    }

    private static List<Object> learnt(byte[] answer, int chunkBytes) {
        List<byte[]> chunks = new ArrayList<>();
        for (int at = 0; at < answer.length; at += chunkBytes) {
            chunks.add(Arrays.copyOfRange(answer, at, Math.min(answer.length, at + chunkBytes)));
        }
        List<Object> learnt = new ArrayList<>();
        ServerSentEvents events = new ServerSentEvents();
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (byte[] chunk : chunks) {
            for (byte[] frame : events.add(chunk)) {
                all.writeBytes(frame);
                learnt.add(ServerSentEvents.dataIn(frame));
            }
        }
        all.writeBytes(events.unfinished());
        assertThat(all.toByteArray()).isEqualTo(answer);

        for (boolean isStream : List.of(true, false)) {
            UsageReader usage = UsageReader.of(isStream);
            boolean ended = chunks.stream().anyMatch(usage::add);
            // Events that follow the last one are read only if they come in its chunk.
            learnt.add(isStream && ended ? "ended" : usage.usage());
            Opening opening = new Opening(isStream ? 200 : 400, isStream);
            learnt.add(chunks.stream().anyMatch(opening::add));
            learnt.addAll(List.of(opening.overflow(), opening.refusesThinking(), opening.refusesRepeatedRoles()));
        }
        return learnt;
    }
}
