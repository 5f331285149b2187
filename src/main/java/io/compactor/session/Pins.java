package io.compactor.session;

/**
 * What a session's events have said about keeping items, on any branch.
 *
 * @param groups the pinned groups, each by its first seq
 * @param released the instructions that may be compacted
 */
record Pins(Seqs groups, Seqs released) {
    static final Pins NONE = new Pins(Seqs.NONE, Seqs.NONE);

    boolean holds(Entry entry) {
        return groups.contains(entry.group());
    }

    /** Whether the entry must be in every context, verbatim. */
    boolean require(Entry entry) {
        return holds(entry) || (entry.role().instructs() && !released.contains(entry.seq()));
    }

    byte[] encode() {
        Encoder out = new Encoder(32);
        groups.write(out);
        released.write(out);
        return out.done();
    }

    static Pins decode(byte[] value) {
        Decoder in = new Decoder(value);
        return new Pins(Seqs.read(in), Seqs.read(in));
    }
}
