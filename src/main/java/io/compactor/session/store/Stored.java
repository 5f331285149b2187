package io.compactor.session.store;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.session.NewerFormatException;
import io.compactor.session.store.proto.StoredBacklog;
import io.compactor.session.store.proto.StoredBytes;
import io.compactor.session.store.proto.StoredCheckpoint;
import io.compactor.session.store.proto.StoredEntry;
import io.compactor.session.store.proto.StoredHeader;
import io.compactor.session.store.proto.StoredOrigin;
import io.compactor.session.store.proto.StoredPins;
import io.compactor.session.store.proto.StoredPosition;
import io.compactor.session.store.proto.StoredProblem;
import io.compactor.session.store.proto.StoredReceipt;
import io.compactor.session.store.proto.StoredReferences;
import io.compactor.session.store.proto.StoredStage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One kind of stored value: a byte for the version of that kind, then a Protocol Buffers message. A new field needs no
 * new version. A kind's version rises only when an instance that skipped the field would do harm.
 *
 * @param fromFormatOne reads the positional bytes of version 1, and is null for a kind that 0.1.0 did not have
 */
@Internal
public record Stored<T extends MessageLite>(
        String what,
        int version,
        Parser<T> parser,
        @Nullable Function<FormatOne, T> fromFormatOne) {
    public static final Stored<StoredHeader> HEADER =
            new Stored<>("a session's header", 2, StoredHeader.parser(), FormatOne::header);
    public static final Stored<StoredEntry> ENTRY = new Stored<>("an item", 2, StoredEntry.parser(), FormatOne::entry);
    public static final Stored<StoredCheckpoint> CHECKPOINT =
            new Stored<>("a checkpoint", 2, StoredCheckpoint.parser(), FormatOne::checkpoint);
    public static final Stored<StoredReferences> REFERENCES =
            new Stored<>("a list of references", 2, StoredReferences.parser(), FormatOne::references);
    public static final Stored<StoredPins> PINS =
            new Stored<>("a session's pins", 2, StoredPins.parser(), FormatOne::pins);
    public static final Stored<StoredBytes> PROMPT_PART =
            new Stored<>("a system prompt or a list of tools", 2, StoredBytes.parser(), FormatOne::plainBytes);
    public static final Stored<StoredReceipt> RECEIPT =
            new Stored<>("a receipt", 2, StoredReceipt.parser(), FormatOne::receipt);
    public static final Stored<StoredReceipt> EVENT =
            new Stored<>("an event's id", 2, StoredReceipt.parser(), FormatOne::event);
    public static final Stored<StoredBacklog> BACKLOG =
            new Stored<>("a backlog entry", 2, StoredBacklog.parser(), FormatOne::backlog);
    public static final Stored<StoredBytes> PURGE =
            new Stored<>("a purge's marker", 2, StoredBytes.parser(), FormatOne::plainBytes);

    public static final Stored<StoredPosition> POSITION =
            new Stored<>("a history's position", 2, StoredPosition.parser(), null);
    public static final Stored<StoredStage> STAGE = new Stored<>("an import", 2, StoredStage.parser(), null);
    public static final Stored<StoredOrigin> ORIGIN =
            new Stored<>("a session's origin", 2, StoredOrigin.parser(), null);
    public static final Stored<StoredBytes> NAME = new Stored<>("a hash or a suffix", 2, StoredBytes.parser(), null);

    /** The value of a key that says everything itself, as a timer's does. */
    @SuppressWarnings("MutablePublicArray")
    public static final byte[] NOTHING = {1};

    public byte[] write(T message) {
        byte[] value = new byte[1 + message.getSerializedSize()];
        value[0] = (byte) version;
        try {
            message.writeTo(CodedOutputStream.newInstance(value, 1, value.length - 1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return value;
    }

    /** Throws {@link NewerFormatException} for whatever this release cannot read. */
    public T read(byte[] value) {
        return read(value, message -> message);
    }

    /** Throws {@link NewerFormatException} too if {@code decode} fails, since any other failure would reject an event. */
    public <R> R read(byte[] value, Function<T, R> decode) {
        try {
            return decode.apply(parse(value));
        } catch (NewerFormatException known) {
            throw known;
        } catch (IOException | RuntimeException e) {
            throw new NewerFormatException(what + " in bytes that are damaged or of an unknown form");
        }
    }

    private T parse(byte[] value) throws IOException {
        int found = Byte.toUnsignedInt(value[0]);
        if (found > version) {
            throw new NewerFormatException(what + " in the session store", found, version);
        }
        if (found == 1 && fromFormatOne != null) {
            return fromFormatOne.apply(new FormatOne(value));
        }
        CodedInputStream in =
                UnsafeByteOperations.unsafeWrap(value, 1, value.length - 1).newCodedInput();
        in.enableAliasing(true);
        return parser.parseFrom(in);
    }

    /** The enums that are stored only ever grow at their end. */
    @SuppressWarnings("EnumOrdinal")
    public static int number(Enum<?> constant) {
        return constant.ordinal();
    }

    public static <E extends Enum<E>> E constant(E[] constants, int number) {
        if (number < 0 || number >= constants.length) {
            throw new NewerFormatException("number " + number + " for a "
                    + constants[0].getDeclaringClass().getSimpleName());
        }
        return constants[number];
    }

    public static StoredBytes bytes(byte[] value) {
        return StoredBytes.newBuilder()
                .setValue(UnsafeByteOperations.unsafeWrap(value))
                .build();
    }

    public static StoredProblem problem(String code, String message) {
        return StoredProblem.newBuilder().setCode(code).setMessage(message).build();
    }

    /** Null for a field that is not set. */
    public static Context.@Nullable Problem problem(StoredProblem stored) {
        return stored.getCode().isEmpty() ? null : new Context.Problem(stored.getCode(), stored.getMessage());
    }

    /** For a builder's optional field. */
    public static <V> void ifPresent(@Nullable V value, Consumer<V> setter) {
        if (value != null) {
            setter.accept(value);
        }
    }
}
