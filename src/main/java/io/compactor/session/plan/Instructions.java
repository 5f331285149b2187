package io.compactor.session.plan;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.state.Pins;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import io.compactor.transcript.Role;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Keeps instruction items that arrive turn after turn from filling the window. */
final class Instructions {
    private Instructions() {}

    /** The instruction items that a branch opens with, which always stay. */
    static Seqs leading(Log log, Seqs branch) {
        long last = 0;
        for (long seq = branch.after(0); seq != 0 && log.entry(seq).role().instructs(); seq = branch.after(seq)) {
            last = seq;
        }
        return branch.between(0, last);
    }

    /**
     * Which of the items that are {@code required} to fold like other history. Once instructions pass half of the limit,
     * the oldest go until a quarter is left, so that the next ones have room. The newest and the settings stay.
     */
    static Seqs surplus(List<Entry> candidates, List<Entry> required, Pins pins, Log log, Seqs branch) {
        Header header = log.header();
        List<Entry> instructions =
                required.stream().filter(entry -> entry.role().instructs()).toList();
        Size size = header.promptSize();
        for (Entry entry : instructions) {
            size = size.plus(Size.of(entry.item(), false));
        }
        if (!exceeds(size, 2, log)) {
            return Seqs.NONE;
        }
        // Of identical instructions only the newest is required, and it stands for a leading one too.
        Set<JsonNode> leading = leading(log, branch).stream()
                .mapToObj(seq -> log.entry(seq).item().json().tree())
                .collect(Collectors.toSet());
        Set<JsonNode> surplus = new HashSet<>();
        for (Entry entry : instructions.subList(0, Math.max(0, instructions.size() - 1))) {
            if (exceeds(size, 4, log)
                    && entry.role() == Role.INSTRUCTION
                    && !pins.holds(entry)
                    && !leading.contains(entry.item().json().tree())) {
                surplus.add(entry.item().json().tree());
                size = size.minus(Size.of(entry.item(), false));
            }
        }
        return Seqs.of(candidates.stream()
                .filter(entry -> entry.role().instructs()
                        && surplus.contains(entry.item().json().tree()))
                .map(Entry::seq)
                .toList());
    }

    /** Large tools or overhead alone fold nothing: the items must also take a good part of the room that those leave. */
    private static boolean exceeds(Size size, int divisor, Log log) {
        Header header = log.header();
        long limit = header.policy().limit();
        long fixed = header.project(header.promptSize());
        long all = header.project(size);
        return (all > limit / divisor && all - fixed > (limit - fixed) / 2 / divisor)
                || size.bytes() > log.limits().maxViewBytes() / 2 / divisor;
    }
}
