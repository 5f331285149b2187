package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Writes a stored value: the format version, then fields in a fixed order. {@link Decoder} reads it back. */
final class Encoder {
    static final int FORMAT_VERSION = 1;

    private byte[] buffer;
    private int length;

    Encoder(int expectedBytes) {
        buffer = new byte[expectedBytes + 1];
        buffer[length++] = FORMAT_VERSION;
    }

    /** Seven bits a byte, lowest first. */
    Encoder number(long value) {
        reserve(10);
        long rest = value;
        while ((rest & ~0x7FL) != 0) {
            buffer[length++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        buffer[length++] = (byte) rest;
        return this;
    }

    Encoder real(float value) {
        return number(Float.floatToIntBits(value));
    }

    Encoder flag(boolean value) {
        return number(value ? 1 : 0);
    }

    /** The enums that are stored only ever grow at their end. */
    @SuppressWarnings("EnumOrdinal")
    Encoder constant(Enum<?> value) {
        return number(value.ordinal());
    }

    Encoder bytes(byte[] value) {
        number(value.length).reserve(value.length);
        System.arraycopy(value, 0, buffer, length, value.length);
        length += value.length;
        return this;
    }

    Encoder text(String value) {
        return bytes(value.getBytes(UTF_8));
    }

    Encoder optionalText(@Nullable String value) {
        return optional(value, (text, out) -> out.text(text));
    }

    Encoder optionalNumber(@Nullable Number value) {
        return optional(value, (number, out) -> out.number(number.longValue()));
    }

    <T> Encoder optional(@Nullable T value, BiConsumer<T, Encoder> writer) {
        flag(value != null);
        if (value != null) {
            writer.accept(value, this);
        }
        return this;
    }

    <T> Encoder list(Collection<T> values, BiConsumer<T, Encoder> writer) {
        number(values.size());
        values.forEach(value -> writer.accept(value, this));
        return this;
    }

    Encoder numbers(Collection<Long> values) {
        return list(values, (value, out) -> out.number(value));
    }

    Encoder texts(Collection<String> values) {
        return list(values, (value, out) -> out.text(value));
    }

    byte[] done() {
        return Arrays.copyOf(buffer, length);
    }

    private void reserve(int more) {
        if (length + more > buffer.length) {
            buffer = Arrays.copyOf(buffer, Math.max(length + more, 2 * buffer.length));
        }
    }
}
