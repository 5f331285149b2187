package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.session.store.proto.StoredSize;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Item;
import io.compactor.transcript.View;

/**
 * How much room something takes in a view.
 *
 * @param tokens our estimate, before the session's {@link Meter} scales it
 * @param textTokens the share that any provider must count
 */
@Internal
public record Size(long tokens, long textTokens, long bytes, long images) {
    public static final Size ZERO = new Size(0, 0, 0);

    /** A comma, and the item's place in {@code seqs}. */
    private static final int LIST_BYTES = 10;

    public Size(long tokens, long textTokens, long bytes) {
        this(tokens, textTokens, bytes, 0);
    }

    public static Size of(Item item, boolean dropThinking) {
        Facts facts = item.facts();
        int dropped = dropThinking && facts.hasThinking() ? facts.reasoningTokens() : 0;
        return new Size(
                facts.tokens() - dropped,
                facts.textTokens(),
                item.json().length() + LIST_BYTES,
                facts.details().images());
    }

    public static Size ofMarks(long marks) {
        return new Size(marks * View.MARK_TOKENS, 0, marks * View.MARK_BYTES);
    }

    public Size plus(Size other) {
        return new Size(
                tokens + other.tokens, textTokens + other.textTokens, bytes + other.bytes, images + other.images);
    }

    public Size minus(Size other) {
        return new Size(
                tokens - other.tokens, textTokens - other.textTokens, bytes - other.bytes, images - other.images);
    }

    public StoredSize stored() {
        return StoredSize.newBuilder()
                .setTokens(tokens)
                .setTextTokens(textTokens)
                .setBytes(bytes)
                .setImages(images)
                .build();
    }

    public static Size of(StoredSize stored) {
        return new Size(stored.getTokens(), stored.getTextTokens(), stored.getBytes(), stored.getImages());
    }
}
