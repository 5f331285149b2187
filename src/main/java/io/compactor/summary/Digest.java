package io.compactor.summary;

import io.compactor.transcript.Clip;
import io.compactor.transcript.Part;
import java.util.List;

/** A summary made by code. */
public final class Digest {
    private Digest() {}

    /**
     * What {@code passages} held, in at most {@code maxTokens} by our estimate. It folds in {@code previous}, which is
     * empty, an earlier digest or a model's summary.
     */
    public static String of(String previous, List<Passage> passages, int maxTokens) {
        StringBuilder text = new StringBuilder(previous);
        for (Passage passage : passages) {
            for (Part part : passage.parts()) {
                if (part instanceof Part.Text said) {
                    text.append("\n- ").append(Clip.chars(said.text(), 120, " … "));
                } else if (part instanceof Part.ToolCall call) {
                    text.append("\n- ").append(call.name()).append(' ').append(Clip.chars(call.arguments(), 80, " … "));
                }
            }
        }
        return Clip.text(text.toString().strip(), maxTokens, "…");
    }
}
