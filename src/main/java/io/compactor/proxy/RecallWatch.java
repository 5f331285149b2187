package io.compactor.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.compactor.provider.ServerSentEvents;
import io.compactor.summary.RecallTools;
import java.util.List;
import java.util.function.Consumer;

/** Tells when an answer names a recall tool, before its client can call that. An MCP call does not say who makes it. */
final class RecallWatch implements Consumer<byte[]> {
    private static final int LONGEST_FRAME = 1 << 20;

    private final boolean isStream;
    private final Runnable named;
    private final ServerSentEvents events = new ServerSentEvents();

    RecallWatch(boolean isStream, Runnable named) {
        this.isStream = isStream;
        this.named = named;
    }

    @Override
    public void accept(byte[] chunk) {
        if (events.unfinishedBytes() > LONGEST_FRAME) {
            return;
        }
        for (byte[] frame : isStream ? events.add(chunk) : List.of(chunk)) {
            String text = new String(frame, ISO_8859_1);
            // Some events of a Responses stream repeat the request's tools.
            boolean repeatsTools = isStream && text.contains("\"tools\":");
            if (!repeatsTools && (text.contains(RecallTools.SEARCH) || text.contains(RecallTools.READ))) {
                named.run();
            }
        }
    }
}
