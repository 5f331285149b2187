package io.compactor.session;

import io.compactor.records.Named;
import io.compactor.records.Refusal;
import java.util.HexFormat;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How receipts are stored: for a while under the time in their id, and for good under the id of their event. */
final class Receipts {
    private static final int ID_LENGTH = 32;
    private static final int TIME_LENGTH = 16;

    private Receipts() {}

    /** Empty for an id that {@link Receipt#newId} did not make. */
    static Optional<byte[]> key(@Nullable String id) {
        if (id == null || id.length() != ID_LENGTH || !id.chars().allMatch(HexFormat::isHexDigit)) {
            return Optional.empty();
        }
        long made = HexFormat.fromHexDigitsToLong(id, 0, TIME_LENGTH);
        return Optional.of(Keys.timed(Keys.RECEIPT, made, HexFormat.of().parseHex(id, TIME_LENGTH, ID_LENGTH)));
    }

    static byte[] encode(Receipt receipt) {
        return new Encoder(64)
                .constant(receipt.outcome())
                .optionalText(receipt.eventId())
                .number(receipt.firstSeq())
                .number(receipt.itemCount())
                .optional(
                        receipt.refusal(),
                        (refusal, out) -> out.text(refusal.code().wireName()).text(refusal.reason()))
                .done();
    }

    static Receipt decode(byte[] value) {
        Decoder in = new Decoder(value);
        return new Receipt(
                in.constant(Receipt.Outcome.values()),
                in.optionalText(),
                in.number(),
                in.count(),
                in.optional(from -> new Refusal(
                        Named.find(Refusal.Code.class, from.text()).orElse(Refusal.Code.INVALID_FIELD), from.text())));
    }

    /** What is kept for an event id for as long as its session lives. */
    static byte[] encodeSeen(Receipt applied) {
        return new Encoder(8)
                .number(applied.firstSeq())
                .number(applied.itemCount())
                .done();
    }

    static Receipt decodeSeen(String eventId, byte[] value) {
        Decoder in = new Decoder(value);
        return new Receipt(Receipt.Outcome.DUPLICATE, eventId, in.number(), in.count(), null);
    }
}
