package io.compactor.session.plan;

import io.compactor.session.state.Entry;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.summary.calls.Action;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.Format;
import io.compactor.transcript.Role;
import io.compactor.transcript.tokens.Tools;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Chooses which hidden loads a view keeps, each with its group. A load is an output that {@code keep_tool_outputs} names,
 * or an item that loads deferred tools. It stays while its work goes on, or while the tail calls a tool that it loaded.
 */
final class KeptLoads {
    /** How many loads a history remembers. */
    static final int MOST = 32;

    /** A request of at most this many tokens, such as "yes, go on", starts no new work. */
    private static final int BRIEF_REQUEST = 20;

    private static final int MOST_FOLLOW_UPS = 30;
    /** An output is left out if it would have to be clipped to less. */
    private static final int LEAST_CLIP = 150;

    private final LoadedView view;
    private final Log log;
    private final Format format;
    private final List<String> named;
    private final Map<Long, List<Entry>> groups = new HashMap<>();
    private long workStart = -1;

    KeptLoads(LoadedView view) {
        this.view = view;
        this.log = view.log;
        this.format = view.header.format();
        this.named = view.header.policy().keepToolOutputs();
    }

    boolean isLoad(Entry entry) {
        return entry.facts().has(Trait.LOADS_TOOLS) || entry.tools().stream().anyMatch(named::contains);
    }

    /** The items to show, within {@code budget}: loads that the tail uses first, then the newest. */
    List<Entry> choose(History history, Collection<Entry> tail, Set<Long> keptAnyway, long budget) {
        List<Entry> chosen = new ArrayList<>();
        if (history.loads().isEmpty() || budget <= 0) {
            return chosen;
        }
        Set<String> called = tail.stream()
                .flatMap(entry -> entry.facts().calls().stream())
                .map(call -> call.name())
                .collect(Collectors.toSet());
        Set<String> loaded = new HashSet<>();
        tail.stream()
                .filter(entry -> entry.facts().has(Trait.LOADS_TOOLS))
                .forEach(entry -> loaded.addAll(toolsOf(entry)));
        Set<Long> inUse = new HashSet<>();
        Set<Long> wanted = new LinkedHashSet<>();
        for (int i = history.loads().size() - 1; i >= 0; i--) {
            Entry load = log.hold(history.loads().get(i));
            Set<String> tools = toolsOf(load);
            boolean repeated = !tools.isEmpty() && loaded.containsAll(tools);
            tools.removeAll(loaded);
            if (!Collections.disjoint(tools, called)) {
                inUse.add(load.group());
            }
            if (isLoad(load) && !repeated && (inUse.contains(load.group()) || load.seq() >= workStart())) {
                wanted.add(load.group());
                loaded.addAll(tools);
            }
        }
        Set<List<String>> calls = new HashSet<>();
        long left = budget;
        // Every later plan reads the originals again, however small they are shown.
        long bytesLeft = log.limits().maxRecordBytes();
        for (long first : wanted.stream()
                .sorted(Comparator.comparing(group -> !inUse.contains(group)))
                .toList()) {
            List<Entry> group = group(first);
            long bytes = group.stream().mapToLong(Entry::bytes).sum();
            if (keptAnyway.contains(first)
                    || bytes > bytesLeft
                    || (!isNewest(group, calls) && !inUse.contains(first))) {
                continue;
            }
            List<Entry> shown = fitted(group, left);
            if (view.weight(shown) <= left) {
                chosen.addAll(shown);
                left -= view.weight(shown);
                bytesLeft -= bytes;
            }
        }
        return chosen;
    }

    private static Set<String> toolsOf(Entry entry) {
        return entry.facts().has(Trait.LOADS_TOOLS)
                ? Tools.namedIn(entry.item().json().tree())
                : new HashSet<>();
    }

    /** Whether the group has a named call that no newer group has made with the same arguments. */
    private boolean isNewest(List<Entry> group, Set<List<String>> newer) {
        List<List<String>> calls = Action.in(group.stream().map(log::passage).toList()).stream()
                .filter(action -> named.contains(action.tool()))
                .map(action -> List.of(action.tool(), action.arguments().text()))
                .toList();
        return calls.isEmpty() || newer.addAll(calls);
    }

    /** The latest request that is not brief, and that came when the model had ended its turn. */
    private long workStart() {
        if (workStart < 0) {
            workStart = log.entry(view.branch.last()).request();
            for (int i = 0; i < MOST_FOLLOW_UPS && workStart > 0; i++) {
                Entry request = log.entry(workStart);
                long before = view.branch.before(workStart);
                if (before == 0) {
                    break;
                }
                Entry previous = log.entry(before);
                boolean midTurn = !request.facts().results().isEmpty()
                        || previous.role() == Role.RESULT
                        || !previous.facts().results().isEmpty();
                if (!midTurn && request.facts().tokens() > BRIEF_REQUEST) {
                    break;
                }
                workStart = previous.request();
            }
        }
        return workStart;
    }

    /** The group without the instructions that came in its midst, which stay or go by their own rules. */
    private List<Entry> group(long first) {
        return groups.computeIfAbsent(first, same -> {
            List<Entry> group = new ArrayList<>();
            for (long seq = first; seq != 0 && log.hold(seq).group() == first; seq = view.branch.after(seq)) {
                if (!log.entry(seq).role().instructs()) {
                    group.add(log.entry(seq));
                }
            }
            return group;
        });
    }

    /** With the outputs of other tools cleared, and the named ones clipped if they must be. */
    private List<Entry> fitted(List<Entry> group, long budget) {
        List<Entry> shown = new ArrayList<>(group.stream()
                .map(entry -> Outputs.cleared(view, entry, Set.of()))
                .toList());
        for (int i = 0; i < shown.size() && view.weight(shown) > budget; i++) {
            Entry entry = shown.get(i);
            long most = budget - (view.weight(shown) - view.weight(entry));
            if (isLoad(entry) && !entry.facts().has(Trait.LOADS_TOOLS) && !entry.isRequest() && most >= LEAST_CLIP) {
                shown.set(
                        i,
                        entry.showing(view.clipped(
                                entry.seq(),
                                most,
                                () -> Clip.item(
                                        format,
                                        entry.item(),
                                        entry.seq(),
                                        most,
                                        item -> view.weight(entry.showing(item))))));
            }
        }
        return shown;
    }
}
