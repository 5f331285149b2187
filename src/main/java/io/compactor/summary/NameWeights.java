package io.compactor.summary;

import io.compactor.summary.References.Kind;
import io.compactor.summary.References.Reference;
import io.compactor.summary.calls.Action;
import io.compactor.summary.calls.FencedCommands;
import io.compactor.summary.calls.FileAccess;
import io.compactor.summary.text.FileNames;
import io.compactor.summary.text.NameScanner;
import io.compactor.transcript.Part;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Adds up how much each name has been used. A name that the agent wrote in a call weighs most, then one that it or the
 * user said, then one that a result merely showed. Names share the attention that a text gets, so each of a long listing
 * weighs little.
 */
final class NameWeights {
    static final int ACTED_ON = 1_000;

    private static final int SAID = 600;
    private static final int SHOWN = 200;
    private static final int HEAVIEST = 1_000_000;

    /** In a text with this many names, each has half the weight. */
    private static final double MANY_NAMES = 30;

    /** After this many items without a use, a name has half its weight; it fades as a power law, so never to nothing. */
    private static final double HALF_AFTER = 40;

    private static final int MOST_IN_A_TEXT = 2_000;
    private static final int MOST_NAMES = 20_000;

    private final Map<String, Use> byName = new LinkedHashMap<>();

    /** What a name has gathered so far, and how often the text at hand has it. */
    private static final class Use {
        final String name;
        Kind kind;
        long lastSeq;
        int weight;
        int mentions;

        Use(String name, Kind kind) {
            this.name = name;
            this.kind = kind;
        }

        void add(long seq, int more) {
            long last = Math.max(lastSeq, seq);
            weight = (int) Math.min(HEAVIEST, faded(weight, last - lastSeq) + faded(more, last - seq));
            lastSeq = last;
        }

        /** Keeps the more specific kind: a changed file before a read one, and any file before a symbol. */
        void seenAs(Kind other) {
            kind = kind.compareTo(other) <= 0 ? kind : other;
        }

        Reference reference() {
            return new Reference(name, kind, lastSeq, weight);
        }
    }

    NameWeights(List<Reference> earlier) {
        earlier.forEach(this::add);
    }

    static double weightAt(long seq, Reference reference) {
        return faded(reference.weight(), seq - reference.lastSeq());
    }

    private static double faded(int weight, long itemsSince) {
        return weight / (1 + Math.max(0, itemsSince) / HALF_AFTER);
    }

    NameWeights with(List<Passage> passages) {
        List<Passage> shown = FencedCommands.asCalls(passages);
        List<Action> actions = Action.in(shown);
        int next = 0;
        for (Passage passage : shown) {
            for (Part part : passage.parts()) {
                if (part instanceof Part.ToolCall) {
                    add(actions.get(next++));
                } else if (!(part instanceof Part.Media)) {
                    boolean said = part instanceof Part.Thought
                            || (part instanceof Part.Text && !passage.role().instructs());
                    add(part.text(), passage.seq(), said ? SAID : SHOWN);
                }
            }
        }
        return this;
    }

    boolean has(String name) {
        return byName.containsKey(name);
    }

    /** Every name, after a file's shorter spellings have been folded into the one path that they can mean. */
    List<Reference> references() {
        Map<String, List<Use>> byBaseName = byName.values().stream()
                .filter(use -> use.kind.isFile())
                .collect(Collectors.groupingBy(
                        use -> FileNames.baseName(use.name), Collectors.toCollection(ArrayList::new)));
        byBaseName.values().stream()
                .filter(spellings -> spellings.size() > 1 && spellings.size() < 20)
                .forEach(this::fold);
        return byName.values().stream().map(Use::reference).toList();
    }

    private void fold(List<Use> spellings) {
        spellings.sort(Comparator.comparingInt(use -> -use.name.length()));
        for (Use shorter : spellings) {
            String ending = "/" + shorter.name;
            List<Use> longer = spellings.stream()
                    .filter(use -> use.name.endsWith(ending) && has(use.name))
                    .toList();
            // A bare name that was read or changed is in the working directory, which the longer path may not be.
            if (longer.size() == 1 && (shorter.kind == Kind.FILE || shorter.name.indexOf('/') > 0)) {
                byName.remove(shorter.name);
                longer.get(0).seenAs(shorter.kind);
                longer.get(0).add(shorter.lastSeq, shorter.weight);
            }
        }
    }

    private void add(Action action) {
        List<FileAccess> accesses = FileAccess.by(action);
        // A tool that fails has done nothing, but a shell script may have got far.
        boolean undone = !accesses.isEmpty()
                && action.failed()
                && action.arguments().commands().stream().noneMatch(NameWeights::isScript);
        for (FileAccess access : accesses) {
            String path = access.path().startsWith("./") ? access.path().substring(2) : access.path();
            if (ReferenceList.canShow(path) && path.length() > 1) {
                add(new Reference(path, undone ? Kind.FILE : access.kind(), action.seq(), ACTED_ON));
            }
        }
        add(action.arguments().text(), action.seq(), ACTED_ON);
    }

    private static boolean isScript(String command) {
        return !command.startsWith("apply_patch")
                && (command.contains("&&") || command.strip().contains("\n"));
    }

    private void add(String text, long seq, int weight) {
        List<Use> mentioned = new ArrayList<>();
        NameScanner.scan(text, (name, kind) -> {
            boolean room = mentioned.size() < MOST_IN_A_TEXT;
            Use use = room ? useOf(name, kind) : byName.get(name);
            if (use != null && (room || use.mentions > 0) && use.mentions++ == 0) {
                use.seenAs(kind);
                mentioned.add(use);
            }
        });
        double each = weight / (1 + mentioned.size() / MANY_NAMES);
        for (Use use : mentioned) {
            use.add(seq, (int) Math.ceil(each * Math.sqrt(Math.min(9, use.mentions))));
            use.mentions = 0;
        }
        if (byName.size() > MOST_NAMES) {
            forgetLightest(seq);
        }
    }

    private void add(Reference reference) {
        Use use = useOf(reference.name(), reference.kind());
        use.seenAs(reference.kind());
        use.add(reference.lastSeq(), reference.weight());
    }

    private Use useOf(String name, Kind kind) {
        return byName.computeIfAbsent(name, absent -> new Use(name, kind));
    }

    private void forgetLightest(long seq) {
        byName.values().stream()
                .sorted(Comparator.<Use, Boolean>comparing(use -> use.kind.isAccess())
                        .thenComparingDouble(use -> faded(use.weight, seq - use.lastSeq)))
                .limit(byName.size() - MOST_NAMES / 2L)
                .toList()
                .forEach(light -> byName.remove(light.name));
    }
}
