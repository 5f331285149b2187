package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.records.Named;
import io.compactor.records.Refusal;
import io.compactor.session.Receipt;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredProblem;
import io.compactor.session.store.proto.StoredReceipt;
import java.util.HexFormat;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How receipts are stored: for a while under the time in their id, and for good under the id of their event. */
@Internal
public final class Receipts {
    private static final int ID_LENGTH = 32;
    private static final int TIME_LENGTH = 16;

    private Receipts() {}

    /** Empty for an id that {@link Receipt#newId} did not make. */
    public static Optional<byte[]> key(@Nullable String id) {
        if (id == null || id.length() != ID_LENGTH || !id.chars().allMatch(HexFormat::isHexDigit)) {
            return Optional.empty();
        }
        long made = HexFormat.fromHexDigitsToLong(id, 0, TIME_LENGTH);
        return Optional.of(Keys.timed(Keys.RECEIPT, made, HexFormat.of().parseHex(id, TIME_LENGTH, ID_LENGTH)));
    }

    public static byte[] encode(Receipt receipt) {
        StoredReceipt.Builder stored = StoredReceipt.newBuilder()
                .setOutcome(Stored.number(receipt.outcome()))
                .setFirstSeq(receipt.firstSeq())
                .setItemCount(receipt.itemCount());
        Stored.ifPresent(receipt.eventId(), stored::setEventId);
        stored.setVersion(receipt.version());
        Stored.ifPresent(
                receipt.usageIgnored(), why -> stored.setUsageIgnored(Stored.problem(why.code(), why.message())));
        Stored.ifPresent(
                receipt.refusal(),
                why -> stored.setRefusal(Stored.problem(why.code().wireName(), why.reason())));
        return Stored.RECEIPT.write(stored.build());
    }

    public static Receipt decode(byte[] value) {
        StoredReceipt stored = Stored.RECEIPT.read(value);
        StoredProblem refusal = stored.getRefusal();
        return new Receipt(
                Stored.constant(Receipt.Outcome.values(), stored.getOutcome()),
                stored.hasEventId() ? stored.getEventId() : null,
                stored.getFirstSeq(),
                stored.getItemCount(),
                stored.hasRefusal()
                        ? new Refusal(
                                Named.find(Refusal.Code.class, refusal.getCode())
                                        .orElse(Refusal.Code.INVALID_FIELD),
                                refusal.getMessage())
                        : null,
                stored.getVersion(),
                Stored.problem(stored.getUsageIgnored()));
    }

    /** What is kept for an event id for as long as its session lives. */
    public static byte[] encodeSeen(Receipt applied) {
        return Stored.EVENT.write(StoredReceipt.newBuilder()
                .setFirstSeq(applied.firstSeq())
                .setItemCount(applied.itemCount())
                .setVersion(applied.version())
                .build());
    }

    public static Receipt decodeSeen(String eventId, byte[] value) {
        StoredReceipt stored = Stored.EVENT.read(value);
        return new Receipt(
                Receipt.Outcome.DUPLICATE,
                eventId,
                stored.getFirstSeq(),
                stored.getItemCount(),
                null,
                stored.getVersion(),
                null);
    }
}
