package io.compactor.session.copy;

import io.compactor.Internal;
import io.compactor.records.Reason;
import io.compactor.records.Refusal;
import io.compactor.session.copy.ExportCursor.Moment;
import io.compactor.session.match.Conversation;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Meter;
import io.compactor.session.state.Pins;
import io.compactor.session.state.PromptPart;
import io.compactor.session.state.Seqs;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredPromptPart;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Writes one page of a session's lines: its settings, then its items and checkpoints in the order in which they came. */
@Internal
public final class Exporter {
    private static final int PAGE_BYTES = 1 << 20;

    /** What reading an item or a checkpoint costs beside its bytes. */
    private static final int READ_BYTES = 200;

    private final Log log;
    private final ExportCursor from;
    private final Moment moment;
    private final boolean oneBranch;
    private final Seqs branch;
    private final Pins pins;
    private final List<Line> lines = new ArrayList<>();
    private long bytes;
    private Checkpoint best;

    /** {@code next} is null on the last page. */
    public record Page(List<Line> lines, @Nullable ExportCursor next) {}

    private Exporter(Log log, ExportCursor from, Moment moment) {
        this.log = log;
        this.from = from;
        this.moment = moment;
        this.oneBranch = from.convertsTo() != null
                && !from.convertsTo().equals(log.header().format());
        this.branch = log.checkpoint(moment.generation()).branchTo(moment.lastSeq());
        this.pins = log.pins();
        this.best = log.checkpoint(from.best());
    }

    /** {@code named} is the session that was asked for, and {@code conversation} the one that it may have begun. Throws {@link Refusal}. */
    public static Page page(Log named, Conversation conversation, ExportCursor from) {
        Moment moment = from.moment();
        if (moment == null) {
            String main = named.header().setup().getConversation().getMain();
            Log log = main.isEmpty() ? named : conversation.session(main);
            return new Exporter(log, from, now(log, from.at())).first();
        }
        boolean ofBranch =
                moment.branch() > 0 && moment.branch() <= conversation.stored().getBranches();
        Log log = ofBranch ? conversation.session(conversation.suffixes().get(moment.branch() - 1)) : named;
        if (log.header().setup().getIncarnation() != moment.incarnation()) {
            throw new Refusal(Refusal.Code.SESSION_NOT_FOUND, "the session was deleted while it was being copied");
        }
        return new Exporter(log, from, moment).rest();
    }

    private static Moment now(Log log, @Nullable Long at) {
        Header header = log.header();
        long lastSeq = header.counts().getLastSeq();
        long newest = header.generation().getNumber();
        long generation = newest;
        if (at != null && (at < 0 || at > lastSeq)) {
            throw new Refusal(
                    Refusal.Code.UNKNOWN_SEQ, "the session has no item " + at + "; its last seq is " + lastSeq);
        }
        if (at != null && (at < lastSeq || at != header.counts().getHeadSeq())) {
            lastSeq = at;
            generation = generationOf(log, at);
        }
        return new Moment(
                header.setup().getConversation().getBranch(),
                header.setup().getIncarnation(),
                lastSeq,
                generation,
                newest);
    }

    /** The last generation that began before an item came. In a conversation's branch, the item's own number may be the parent's. */
    private static long generationOf(Log log, long seq) {
        long low = 0;
        long high = log.header().generation().getNumber();
        while (low < high) {
            long middle = (low + high + 1) / 2;
            if (log.checkpoint(middle).stored().getLastSeq() < seq) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private Page first() {
        Header header = log.header();
        lines.add(Line.first(
                header.format(),
                header.policy().given(),
                Json.MAPPER.valueToTree(new TreeMap<>(header.setup().getMetadataMap())),
                header.model(),
                measure(header)));
        for (PromptPart part : PromptPart.values()) {
            RawJson value = log.prompt(part);
            if (value != null) {
                lines.add(part == PromptPart.SYSTEM ? Line.ofPrompt(value, null) : Line.ofPrompt(null, value));
                bytes += value.length();
            }
        }
        return rest();
    }

    /** A proxied request's own system prompt is in the count and not in the session. */
    private Line.@Nullable Measure measure(Header header) {
        Meter meter = header.meter();
        StoredPromptPart system = header.setup().getSystem();
        boolean sameContext = isCurrent()
                && moment.lastSeq() == header.counts().getLastSeq()
                && (system.getVersion() > 0 || !system.hasSize());
        long tokens = sameContext && meter.stored().getAnchorTokens() > 0 ? header.tokens() : 0;
        return meter.stored().getScale() > 0
                ? new Line.Measure(meter.ratio(), meter.scale(), meter.stored().getOverhead(), tokens)
                : null;
    }

    /** Whether the copy ends in the generation that the session is in, and so can show the same prefix. */
    private boolean isCurrent() {
        return moment.generation() == moment.newest();
    }

    private Page rest() {
        Seqs seqs = oneBranch ? branch : Seqs.NONE.plus(1, moment.lastSeq());
        long seq = from.seq();
        Checkpoint done = log.checkpoint(from.generation());
        Checkpoint due = after(done);
        while (bytes < PAGE_BYTES) {
            long next = seqs.after(seq);
            if (due != null && (next == 0 || due.stored().getLastSeq() < next)) {
                add(due, done);
                done = due;
                due = after(done);
            } else if (next != 0) {
                add(log.entry(next));
                seq = next;
            } else {
                lines.add(Line.END);
                return new Page(lines, null);
            }
        }
        return new Page(
                lines,
                new ExportCursor(from.at(), from.convertsTo(), moment, seq, done.generation(), best.generation()));
    }

    private @Nullable Checkpoint after(Checkpoint done) {
        return done.generation() < moment.newest() ? log.checkpoint(done.generation() + 1) : null;
    }

    private void add(Entry entry) {
        Boolean pin = pins.holds(entry) ? Boolean.TRUE : pins.released().contains(entry.seq()) ? Boolean.FALSE : null;
        Line.Run run = new Line.Run(entry.eventId(), pin, entry.role().byModel() && !(entry.current() && isCurrent()));
        Line last = lines.isEmpty() ? Line.END : lines.get(lines.size() - 1);
        boolean continues = last.seq() != null
                && last.seq() + last.appended().size() == entry.seq()
                && entry.eventId() != null
                && last.run().equals(run)
                && entry.bytes() < PAGE_BYTES;
        if (continues) {
            last.appended().add(entry.item().json());
        } else {
            lines.add(Line.of(
                    entry.seq(), run, new ArrayList<>(List.of(entry.item().json()))));
        }
        bytes += entry.bytes() + READ_BYTES;
    }

    /** The checkpoints up to the copy's end are replayed. Any other is taken if a rewind to that end could build on it. */
    private void add(Checkpoint checkpoint, Checkpoint before) {
        bytes += checkpoint.view().getSerializedSize() + READ_BYTES;
        History history = checkpoint.history();
        boolean last = checkpoint.generation() == moment.generation();
        if (!oneBranch && checkpoint.generation() <= moment.generation()) {
            Long rewindTo = checkpoint.cause().reason() == Reason.REWIND
                    ? checkpoint.branch().last()
                    : null;
            if (last || rewindTo != null || differ(history, before.history())) {
                Cut cut = cut(checkpoint, rewindTo, history.leftBranch());
                lines.add(Line.of(last && isCurrent() ? cut.withView(view(checkpoint)) : cut));
                best = checkpoint;
            }
        } else if (last ? history.hidden() > 0 || history.leftBranch() != null : holds(history) && isAhead(history)) {
            boolean reached = checkpoint.generation() >= moment.generation();
            History.LeftBranch left =
                    reached ? log.checkpoint(moment.generation()).history().leftBranch() : null;
            lines.add(Line.of(cut(checkpoint, null, left)));
            best = checkpoint;
        }
    }

    private static boolean differ(History one, History other) {
        return one.summarized() != other.summarized()
                || one.hidden() != other.hidden()
                || !one.summary().equals(other.summary())
                || !one.stored().getProviderItem().equals(other.stored().getProviderItem());
    }

    private boolean holds(History history) {
        return branch.leadsOnFrom(history.hidden())
                && (history.seen() == 0 || branch.contains(history.seen()))
                && log.entry(branch.after(history.hidden())).startsGroup();
    }

    private boolean isAhead(History history) {
        History known = best.history();
        return history.summarized() >= known.summarized()
                && history.hidden() >= known.hidden()
                && differ(history, known);
    }

    private static Cut cut(Checkpoint checkpoint, @Nullable Long rewindTo, History.@Nullable LeftBranch left) {
        History history = checkpoint.history();
        History.ProviderItem provider = history.providerItem();
        return new Cut(
                rewindTo,
                checkpoint.cause().reason(),
                checkpoint.cause().source(),
                history.summarized(),
                history.hidden(),
                history.seen(),
                history.summary(),
                left == null
                        ? null
                        : new Cut.LeftBranch(
                                left.summary(), left.after(), left.of().stored().getRunsList()),
                provider == null ? null : new Cut.ProviderItem(provider.model(), provider.seq(), json(provider.item())),
                null);
    }

    private Cut.View view(Checkpoint checkpoint) {
        List<Cut.Variant> variants = new ArrayList<>();
        long size = checkpoint.view().getSerializedSize();
        for (long seq : checkpoint.variants().keySet()) {
            Entry shown = log.shown(checkpoint, seq);
            variants.add(new Cut.Variant(seq, shown.item().json()));
            size += shown.bytes();
            if (size > log.limits().maxEventBytes()) {
                return Cut.View.TOO_LARGE;
            }
        }
        bytes += size;
        Item note =
                checkpoint.view().hasNote() ? StoredItems.item(checkpoint.view().getNote()) : null;
        return new Cut.View(checkpoint.kept(), json(checkpoint.message()), json(note), variants);
    }

    private static @Nullable RawJson json(@Nullable Item item) {
        return item == null ? null : item.json();
    }
}
