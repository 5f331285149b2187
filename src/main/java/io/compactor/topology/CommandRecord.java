package io.compactor.topology;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.records.Rejection;
import io.compactor.session.Command;
import io.compactor.session.NewerFormatException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A value of the command topic: an event or a result as it arrived, and where it came from. Its bytes are a mark (1), the
 * format version (1), the kind (1), the source's partition (4) and offset (8), the receipt id and the traceparent (each
 * a length of one byte and ASCII), and the value.
 */
@Internal
public record CommandRecord(
        Topic source,
        int partition,
        long offset,
        @Nullable String receiptId,
        @Nullable String traceparent,
        byte @Nullable [] value) {
    /** No UTF-8 text starts with this, so a record that strays onto the topic is not taken for a newer format. */
    private static final byte MARK = (byte) 0xC0;

    private static final int VERSION = 1;
    private static final byte EVENT = 0;
    private static final byte DELETION = 1;
    private static final byte RESULT = 2;
    private static final byte[] EMPTY = {MARK, VERSION, 3};
    private static final int FIXED_BYTES = 17;
    private static final int NO_SOURCE = Integer.MAX_VALUE;

    /** A command that does nothing. It gives a task a record to read; {@link OwnedPartition#hasRead} says why. */
    public static byte[] empty() {
        return EMPTY.clone();
    }

    /** An event that is written straight to the command topic, and so has no other source. */
    public static byte[] direct(byte @Nullable [] event, String receiptId, @Nullable String traceparent) {
        return new CommandRecord(Topic.EVENTS, NO_SOURCE, 0, receiptId, traceparent, event).encode();
    }

    /** Where the value came from. {@code own} is this record's place. */
    Rejection.Position position(TopicSettings topics, Rejection.Position own) {
        return partition == NO_SOURCE ? own : new Rejection.Position(topics.name(source), partition, offset);
    }

    static boolean isEmpty(byte @Nullable [] bytes) {
        return Arrays.equals(bytes, EMPTY);
    }

    byte[] encode() {
        byte[] receipt = ascii(receiptId);
        byte[] trace = ascii(traceparent);
        byte[] body = value != null ? value : new byte[0];
        return ByteBuffer.allocate(FIXED_BYTES + receipt.length + trace.length + body.length)
                .put(MARK)
                .put((byte) VERSION)
                .put(source == Topic.RESULTS ? RESULT : value == null ? DELETION : EVENT)
                .putInt(partition)
                .putLong(offset)
                .put((byte) receipt.length)
                .put(receipt)
                .put((byte) trace.length)
                .put(trace)
                .put(body)
                .array();
    }

    /** Throws {@link NewerFormatException}, or {@link Refusal} for bytes that are no command. */
    static CommandRecord decode(byte @Nullable [] bytes) {
        if (bytes == null || bytes.length < 2 || bytes[0] != MARK || bytes[1] == 0) {
            throw stray();
        }
        if (bytes[1] != VERSION) {
            throw new NewerFormatException("a command record", Byte.toUnsignedInt(bytes[1]), VERSION);
        }
        try {
            ByteBuffer in = ByteBuffer.wrap(bytes).position(2);
            byte kind = in.get();
            if (kind < EVENT || kind > RESULT) {
                throw stray();
            }
            return new CommandRecord(
                    kind == RESULT ? Topic.RESULTS : Topic.EVENTS,
                    in.getInt(),
                    in.getLong(),
                    text(in),
                    text(in),
                    kind == DELETION ? null : Arrays.copyOfRange(bytes, in.position(), bytes.length));
        } catch (BufferUnderflowException e) {
            throw stray();
        }
    }

    /** {@code ownOffset} is this record's, in the command topic. */
    Command toCommand(String sessionId, long ownOffset) {
        return source == Topic.RESULTS && value != null
                ? new Command.Answer(sessionId, value, traceparent)
                : new Command.Submit(sessionId, value, ownOffset, receiptId, traceparent);
    }

    private static Refusal stray() {
        return new Refusal(Refusal.Code.INVALID_FIELD, "this topic is internal; events belong on conversation-events");
    }

    private static byte[] ascii(@Nullable String text) {
        return text != null ? text.getBytes(US_ASCII) : new byte[0];
    }

    private static @Nullable String text(ByteBuffer in) {
        byte[] text = new byte[Byte.toUnsignedInt(in.get())];
        in.get(text);
        return text.length == 0 ? null : new String(text, US_ASCII);
    }
}
