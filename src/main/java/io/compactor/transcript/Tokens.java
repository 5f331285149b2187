package io.compactor.transcript;

import io.compactor.transcript.tokens.TextRates;
import java.util.List;

/** Estimates tokens in one pass. A session scales the estimate by what its provider's usage reports show. */
public final class Tokens {
    private static final int ITEM_FRAMING = 4;
    private static final int CALL_FRAMING = 10;
    private static final int RESULT_FRAMING = 10;
    private static final int SEALED_REASONING = 100;

    /** An item's estimate, with the shares that are reasoning and media. */
    record Count(int total, int reasoning, int media, int images) {}

    private Tokens() {}

    static Count of(List<Part> parts) {
        int text = ITEM_FRAMING;
        int reasoning = 0;
        int media = 0;
        int images = 0;
        for (Part part : parts) {
            if (part instanceof Part.Thought thought) {
                reasoning += Math.max(of(thought.text()), thought.sealed() ? SEALED_REASONING : 0);
            } else if (part instanceof Part.ToolCall call) {
                text += CALL_FRAMING + of(call.name()) + of(call.arguments());
            } else if (part instanceof Part.ToolResult result) {
                text += RESULT_FRAMING + of(result.text());
            } else if (part instanceof Part.Media priced) {
                media = (int) Math.min(Integer.MAX_VALUE / 4, (long) media + priced.tokens());
                images += priced.kind().equals("image") ? 1 : 0;
            } else {
                text += of(part.text());
            }
        }
        return new Count(text + reasoning + media, reasoning, media, images);
    }

    /** Never less than one token for every eight characters, so that a budget in tokens also bounds a text's size. */
    public static int of(String text) {
        long tokens = (TextRates.of(text) + TextRates.TOKEN - 1) / TextRates.TOKEN;
        return (int) Math.min(Integer.MAX_VALUE, Math.max(tokens, (text.length() + 7L) / 8));
    }
}
