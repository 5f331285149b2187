package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.MessageLite;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Pins;
import io.compactor.session.state.Receipts;
import io.compactor.session.store.Stored;
import io.compactor.testing.Fuzzed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;

/**
 * Any bytes, as any kind of value, are read or stop the instance. Another failure would reject the event that met the
 * value, and so lose it.
 */
class StoredValuesFuzzTest extends Fuzzed {
    private static final List<Kind<?>> KINDS = List.of(
            new Kind<>(Stored.HEADER, Header::decode),
            new Kind<>(Stored.ENTRY, value -> Entry.decode(100, value)),
            new Kind<>(Stored.CHECKPOINT, value -> Checkpoint.decode(1, value, earlier -> Checkpoint.START)),
            new Kind<>(Stored.PINS, Pins::decode),
            new Kind<>(Stored.RECEIPT, Receipts::decode),
            new Kind<>(Stored.EVENT, value -> Receipts.decodeSeen("e", value)),
            new Kind<>(Stored.REFERENCES, value -> {}),
            new Kind<>(Stored.PROMPT_PART, value -> {}),
            new Kind<>(Stored.BACKLOG, value -> {}));

    private record Kind<T extends MessageLite>(Stored<T> stored, Consumer<byte[]> decode) {
        /** The value as this release writes it, or nothing if it cannot be read. */
        List<byte[]> rewrite(byte[] value) {
            T message;
            try {
                message = stored.read(value);
                decode.accept(value);
            } catch (NewerFormatException unreadable) {
                return List.of();
            }
            byte[] again = stored.write(message);
            assertThat(stored.write(stored.read(again))).isEqualTo(again);
            return List.of(again);
        }
    }

    StoredValuesFuzzTest() throws IOException {
        super(values());
    }

    /** The kept ones, which are in hexadecimal, and those of the last release in both versions. */
    private static List<byte[]> values() throws IOException {
        List<byte[]> values = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of("src/test/resources/fuzz/stored-values.txt"))) {
            values.add(HexFormat.of().parseHex(line));
        }
        for (String line : Files.readAllLines(Path.of("src/test/resources/io/compactor/session/store-v1.txt"))) {
            byte[] value = HexFormat.of().parseHex(line, line.indexOf(' ') + 1, line.length());
            values.add(value);
            KINDS.subList(0, 3).forEach(kind -> values.addAll(kind.rewrite(value)));
        }
        return values;
    }

    @Override
    protected void check(byte[] input) {
        KINDS.forEach(kind -> kind.rewrite(input));
    }
}
