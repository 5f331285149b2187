package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads what an {@link Encoder} wrote, and refuses a newer format before it reads any field. */
final class Decoder {
    private final byte[] value;
    private int at = 1;

    Decoder(byte[] value) {
        this.value = value;
        int version = value[0] & 0xFF;
        if (version > Encoder.FORMAT_VERSION) {
            throw new NewerFormatException("a value in the session store", version, Encoder.FORMAT_VERSION);
        }
    }

    long number() {
        long number = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = value[at++];
            number |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return number;
            }
        }
    }

    int count() {
        return Math.toIntExact(number());
    }

    float real() {
        return Float.intBitsToFloat(count());
    }

    boolean flag() {
        return number() != 0;
    }

    <E extends Enum<E>> E constant(E[] constants) {
        return constants[count()];
    }

    byte[] bytes() {
        int length = count();
        at += length;
        return Arrays.copyOfRange(value, at - length, at);
    }

    String text() {
        int length = count();
        at += length;
        return new String(value, at - length, length, UTF_8);
    }

    @Nullable
    String optionalText() {
        return optional(Decoder::text);
    }

    <T> @Nullable T optional(Function<Decoder, T> reader) {
        return flag() ? reader.apply(this) : null;
    }

    <T> List<T> list(Function<Decoder, T> reader) {
        int size = count();
        if (size == 0) {
            return List.of();
        }
        List<T> values = new ArrayList<>(size);
        for (int i = 0; i < size; i++) {
            values.add(reader.apply(this));
        }
        return values;
    }
}
