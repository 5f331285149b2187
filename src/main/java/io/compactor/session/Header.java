package io.compactor.session;

import io.compactor.records.Context;
import io.compactor.records.Policy;
import io.compactor.transcript.Format;
import io.compactor.transcript.Pairing;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The one value of a session that changes. It does not grow with the log, and holds all that an ordinary event needs,
 * so such an event costs the same in a session of any length. Whatever it names is immutable.
 */
final class Header {
    /** As many turns as any cooldown could ask for. */
    static final int LONG_AGO = 1_000_000;

    /** What a session needs beside its items, each stored under the version of the event that set it. */
    record Standing(long version, Size size) {}

    final long incarnation;
    final Format format;
    final Meter meter;
    final Work work = new Work();
    final SortedMap<String, String> metadata = new TreeMap<>();
    Policy policy;

    long version;
    long generation;
    long lastSeq;
    long headSeq;

    @Nullable
    String lastEventId;

    @Nullable
    String model;

    long lastEventAt;
    long updatedAt;

    @Nullable
    Standing system;

    @Nullable
    Standing tools;

    Pairing.State pairing = Pairing.State.START;
    /** The first seq of the last group. */
    long group;
    /** The seq of the latest user request. */
    long request;
    /** The seq of a checkpoint message of ours that the session began with, or 0. */
    long seed;
    /** Model responses since the last compaction. */
    int turns = LONG_AGO;

    /** The running size of the view. */
    Size size = Size.ZERO;
    /** The size of the view before the last model response of this generation, and at its end. */
    @Nullable
    Size beforeResponse;

    Size afterResponse = Size.ZERO;
    /** What no compaction can remove, when it was last surveyed. */
    Size floor = Size.ZERO;
    /** How many more tokens the view has for a model that cannot read its provider's compaction item. */
    long otherModelsExtra;
    /** Planning found too little to win; it waits until the view is this large. */
    long replanAt;
    /** Whether a provider's compaction item stands for the hidden items. */
    boolean bound;
    /** Whether a digest stands in for a summary. */
    boolean owed;

    Context.Status status = Context.Status.OK;
    Context.@Nullable Problem problem;
    /** Whether the context has changed since it was last published. */
    boolean unpublished;
    /** When the session's one timer fires, or 0. */
    long timer;

    Header(long incarnation, Format format, Policy policy) {
        this.incarnation = incarnation;
        this.format = format;
        this.policy = policy;
        this.meter = new Meter(format.usualScale());
    }

    long tokens() {
        return meter.tokens(size.tokens(), policy.overheadTokens());
    }

    /** The tokens of a view of this size that no provider has measured. */
    long project(Size view) {
        return meter.project(view.tokens(), policy.overheadTokens());
    }

    Size standingSize() {
        return (system == null ? Size.ZERO : system.size()).plus(tools == null ? Size.ZERO : tools.size());
    }

    byte[] encode() {
        Encoder out = new Encoder(256).number(incarnation).text(format.name());
        StoredPolicy.write(policy, out);
        meter.write(out);
        work.write(out);
        out.list(metadata.entrySet(), (entry, to) -> to.text(entry.getKey()).text(entry.getValue()));
        out.number(version).number(generation).number(lastSeq).number(headSeq);
        out.optionalText(lastEventId).optionalText(model).number(lastEventAt).number(updatedAt);
        out.optional(system, Header::writeStanding).optional(tools, Header::writeStanding);
        out.list(pairing.open(), (open, to) -> Entry.writeCall(open.call(), to.number(open.seq())));
        out.flag(pairing.inResponse())
                .number(group)
                .number(request)
                .number(seed)
                .number(turns);
        size.write(out);
        out.optional(beforeResponse, Size::write);
        afterResponse.write(out);
        floor.write(out);
        out.number(otherModelsExtra).number(replanAt).flag(bound).flag(owed);
        out.constant(status)
                .optional(problem, (cause, to) -> to.text(cause.code()).text(cause.message()));
        return out.flag(unpublished).number(timer).done();
    }

    static Header decode(byte[] value) {
        Decoder in = new Decoder(value);
        Header header = new Header(in.number(), Format.of(in.text()), StoredPolicy.read(in));
        header.meter.read(in);
        header.work.read(in);
        in.list(from -> Map.entry(from.text(), from.text()))
                .forEach(entry -> header.metadata.put(entry.getKey(), entry.getValue()));
        header.version = in.number();
        header.generation = in.number();
        header.lastSeq = in.number();
        header.headSeq = in.number();
        header.lastEventId = in.optionalText();
        header.model = in.optionalText();
        header.lastEventAt = in.number();
        header.updatedAt = in.number();
        header.system = in.optional(Header::readStanding);
        header.tools = in.optional(Header::readStanding);
        header.pairing = new Pairing.State(in.list(Header::readOpenCall), in.flag());
        header.group = in.number();
        header.request = in.number();
        header.seed = in.number();
        header.turns = in.count();
        header.size = Size.read(in);
        header.beforeResponse = in.optional(Size::read);
        header.afterResponse = Size.read(in);
        header.floor = Size.read(in);
        header.otherModelsExtra = in.number();
        header.replanAt = in.number();
        header.bound = in.flag();
        header.owed = in.flag();
        header.status = in.constant(Context.Status.values());
        header.problem = in.optional(from -> new Context.Problem(from.text(), from.text()));
        header.unpublished = in.flag();
        header.timer = in.number();
        return header;
    }

    private static void writeStanding(Standing standing, Encoder out) {
        standing.size().write(out.number(standing.version()));
    }

    private static Standing readStanding(Decoder in) {
        return new Standing(in.number(), Size.read(in));
    }

    private static Pairing.Open readOpenCall(Decoder in) {
        long seq = in.number();
        return new Pairing.Open(Entry.readCall(in), seq);
    }
}
