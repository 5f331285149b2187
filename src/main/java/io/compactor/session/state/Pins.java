package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredPins;
import io.compactor.transcript.Details.Trait;
import org.jspecify.annotations.Nullable;

/**
 * What a session's events have said about keeping items, on any branch.
 *
 * @param groups the pinned groups, each by its first seq
 * @param released the instructions that may be compacted
 */
@Internal
public record Pins(Seqs groups, Seqs released) {
    public static final Pins NONE = new Pins(Seqs.NONE, Seqs.NONE);

    public boolean holds(Entry entry) {
        return groups.contains(entry.group());
    }

    /** Whether the entry must be in every context, verbatim. */
    public boolean require(Entry entry) {
        return holds(entry)
                || (entry.role().instructs() && !entry.facts().has(Trait.REMINDER) && !released.contains(entry.seq()));
    }

    public Pins releasing(Seqs instructions) {
        return new Pins(groups, released.plus(instructions));
    }

    /** Keeps the fields of {@code before} that this release does not know. */
    public byte[] encode(byte @Nullable [] before) {
        StoredPins.Builder stored = before == null ? StoredPins.newBuilder() : Stored.PINS.read(before).toBuilder();
        return Stored.PINS.write(
                stored.setGroups(groups.stored()).setReleased(released.stored()).build());
    }

    public static Pins decode(byte[] value) {
        return Stored.PINS.read(value, stored -> new Pins(Seqs.of(stored.getGroups()), Seqs.of(stored.getReleased())));
    }
}
