package io.compactor.client.copy;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.records.Limits;
import io.compactor.records.Source;
import io.compactor.session.copy.Cut;
import io.compactor.session.copy.Line;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.convert.Converter;
import io.compactor.transcript.convert.Dropped;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.TreeMap;

/** Turns the lines of one branch into those of another format. Items are numbered anew, and pins and cursors follow them. */
final class Conversion {
    private final Converter converter;
    private final List<Line> out = new ArrayList<>();
    private final Map<Long, Boolean> pins = new HashMap<>();

    /** For an old seq, how many new items there are up to the last that was made from it. */
    private final TreeMap<Long, Long> countThrough = new TreeMap<>(Map.of(0L, 0L));

    /** Checkpoints that wait until all that they know of has come out. */
    private final Queue<Cut> cuts = new ArrayDeque<>();

    private long count;
    private boolean systemSent;
    private List<Dropped> dropped = List.of();

    Conversion(Format from, Format to, Limits limits) {
        converter = new Converter(from, to, limits.maxEventBytes() / 4, this::write);
    }

    /** Takes any line but the first, and returns those that are ready. */
    List<Line> add(Line line) {
        if (line.system() != null) {
            converter.addSystem(line.system().tree());
        }
        if (line.tools() != null) {
            ArrayNode tools = converter.tools(line.tools().tree());
            if (!tools.isEmpty()) {
                out.add(Line.ofPrompt(null, RawJson.of(tools)));
            }
        }
        if (line.checkpoint() != null) {
            cuts.add(line.checkpoint());
            if (line.checkpoint().providerItem() != null
                    && line.checkpoint().providerItem().item() != null) {
                converter.drop("compaction");
            }
        }
        long seq = Objects.requireNonNullElse(line.seq(), 0L);
        for (RawJson item : line.appended()) {
            if (line.pin() != null) {
                pins.put(seq, line.pin());
            }
            converter.add(seq++, item);
        }
        if (line.end() != null) {
            dropped = converter.finish();
            writeSystem();
            writeCuts(Long.MAX_VALUE);
        }
        List<Line> ready = List.copyOf(out);
        out.clear();
        return ready;
    }

    List<Dropped> dropped() {
        return dropped;
    }

    private void write(Converter.Converted item) {
        writeSystem();
        writeCuts(countThrough.lastKey());
        countThrough.put(item.fromSeq(), ++count);
        out.add(Line.of(null, new Line.Run(null, pins.get(item.fromSeq()), true), List.of(item.item())));
    }

    private void writeSystem() {
        if (!systemSent) {
            converter.system().ifPresent(text -> out.add(Line.ofPrompt(RawJson.of(TextNode.valueOf(text)), null)));
        }
        systemSent = true;
    }

    /** A provider's item does not go along, so a digest stands in for what it covered. */
    private void writeCuts(long lastOldSeq) {
        while (!cuts.isEmpty()
                && Math.max(cuts.element().hiddenThrough(), cuts.element().seenThrough()) < lastOldSeq) {
            Cut cut = cuts.remove();
            Cut.LeftBranch left = cut.leftBranch();
            out.add(Line.of(new Cut(
                    null,
                    cut.reason(),
                    cut.providerItem() == null ? cut.source() : Source.LOCAL,
                    renumbered(cut.summarizedThrough()),
                    renumbered(cut.hiddenThrough()),
                    renumbered(cut.seenThrough()),
                    cut.summary(),
                    left == null ? null : new Cut.LeftBranch(left.summary(), renumbered(left.after()), List.of()),
                    null,
                    null)));
        }
    }

    private long renumbered(long oldSeq) {
        return countThrough.floorEntry(oldSeq).getValue();
    }
}
