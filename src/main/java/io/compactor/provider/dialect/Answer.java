package io.compactor.provider.dialect;

import io.compactor.records.Failure;
import io.compactor.transcript.RawJson;

/** How one model call ended, in the same terms for every API. */
public sealed interface Answer {
    record Text(String text) implements Answer {}

    /** One native item that holds a provider's compaction. */
    record Compaction(RawJson item) implements Answer {}

    record Failed(Failure failure) implements Answer {}

    Answer TRUNCATED = failed(Failure.Type.TRUNCATED, "the answer was cut off at the output limit");
    Answer REFUSED = new Failed(
            new Failure(Failure.Type.REFUSED, "the model refused, or a content filter stopped it", null, null, true));
    Answer TOOL_CALL = failed(Failure.Type.TOOL_CALL, "the model called a tool instead of answering in text");
    Answer NO_ROOM = failed(Failure.Type.OVERFLOW, "the input left no room for the answer");
    Answer UNFINISHED = failed(Failure.Type.UNAVAILABLE, "the answer ended before it was complete");
    Answer NO_COMPACTION = failed(Failure.Type.BLANK, "the provider answered without a compaction");

    static Answer failed(Failure.Type type, String message) {
        return new Failed(Failure.of(type, message));
    }

    static Answer text(String answer) {
        String text = AnswerText.withoutReasoning(answer);
        if (text.isEmpty()) {
            return failed(Failure.Type.BLANK, "the answer has no text");
        }
        return AnswerText.continuesTranscript(text)
                ? failed(Failure.Type.TOOL_CALL, "the model continued the transcript instead of summarizing it")
                : new Text(text);
    }
}
