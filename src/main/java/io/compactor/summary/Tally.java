package io.compactor.summary;

import io.compactor.summary.References.Kind;
import io.compactor.summary.References.Reference;
import io.compactor.transcript.Part;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Adds up how much each name has been used. A name that the agent wrote in a call weighs most, then one that it or the
 * user said, then one that a result merely showed. Names share the attention that a text gets, so each of a long listing
 * weighs little.
 */
final class Tally {
    static final int ACTED_ON = 1_000;

    private static final int SAID = 600;
    private static final int SHOWN = 200;
    private static final int HEAVIEST = 1_000_000;

    /** In a text with this many names, each has half the weight. */
    private static final double CROWD = 30;

    /** After this many items without a use, a name has half its weight; it fades as a power law, so never to nothing. */
    private static final double HALF_AFTER = 40;

    private static final int MOST_IN_A_TEXT = 2_000;
    private static final int MOST_NAMES = 20_000;

    private final Map<String, Reference> byName = new LinkedHashMap<>();

    Tally(List<Reference> earlier) {
        earlier.forEach(this::add);
    }

    static double weightAt(long seq, Reference reference) {
        return reference.weight() / (1 + Math.max(0, seq - reference.lastSeq()) / HALF_AFTER);
    }

    Tally with(List<Passage> passages) {
        List<Passage> shown = FencedCommands.asCalls(passages);
        List<Action> actions = Action.in(shown);
        int next = 0;
        for (Passage passage : shown) {
            for (Part part : passage.parts()) {
                if (part instanceof Part.ToolCall) {
                    add(actions.get(next++));
                } else if (part instanceof Part.Text said) {
                    add(said.text(), passage.seq(), passage.role().instructs() ? SHOWN : SAID);
                } else if (part instanceof Part.Thought thought) {
                    add(thought.text(), passage.seq(), SAID);
                } else if (part instanceof Part.ToolResult result) {
                    add(result.text(), passage.seq(), SHOWN);
                } else if (part instanceof Part.Unknown unknown) {
                    add(unknown.text(), passage.seq(), SHOWN);
                }
            }
        }
        return this;
    }

    boolean has(String name) {
        return byName.containsKey(name);
    }

    /** Every name, with a file's shorter spellings folded into the one path that they can mean. */
    List<Reference> references() {
        Map<String, List<Reference>> byBaseName = new HashMap<>();
        for (Reference reference : byName.values()) {
            if (reference.kind().isFile()) {
                byBaseName
                        .computeIfAbsent(Names.baseName(reference.name()), name -> new ArrayList<>())
                        .add(reference);
            }
        }
        Map<String, Reference> merged = new LinkedHashMap<>(byName);
        byBaseName.values().stream()
                .filter(spellings -> spellings.size() > 1 && spellings.size() < 20)
                .forEach(spellings -> fold(spellings, merged));
        return List.copyOf(merged.values());
    }

    private static void fold(List<Reference> spellings, Map<String, Reference> merged) {
        spellings.sort(Comparator.comparingInt(reference -> -reference.name().length()));
        for (Reference shorter : spellings) {
            List<String> longer = spellings.stream()
                    .map(Reference::name)
                    .filter(name -> name.endsWith("/" + shorter.name()) && merged.containsKey(name))
                    .toList();
            // A bare name that was read or changed is in the working directory, which the longer path may not be.
            if (longer.size() == 1
                    && (shorter.kind() == Kind.FILE || shorter.name().indexOf('/') > 0)) {
                merged.remove(shorter.name());
                merged.merge(longer.get(0), shorter, Tally::sum);
            }
        }
    }

    private void add(Action action) {
        // A tool that fails has done nothing, but a shell script may have got far.
        boolean undone =
                action.failed() && action.arguments().commands().stream().noneMatch(Tally::isScript);
        for (FileAccess access : FileAccess.by(action)) {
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
        Map<String, Mention> mentions = new LinkedHashMap<>();
        Names.scan(text, (name, kind) -> {
            if (mentions.size() < MOST_IN_A_TEXT || mentions.containsKey(name)) {
                mentions.merge(name, new Mention(kind, 1), (old, again) -> new Mention(old.kind(), old.times() + 1));
            }
        });
        double each = weight / (1 + mentions.size() / CROWD);
        mentions.forEach((name, mention) -> {
            int repeated = (int) Math.ceil(each * Math.sqrt(Math.min(9, mention.times())));
            add(new Reference(name, mention.kind(), seq, repeated));
        });
    }

    private void add(Reference reference) {
        byName.merge(reference.name(), reference, Tally::sum);
        if (byName.size() > MOST_NAMES) {
            Comparator<Reference> lightestFirst = Comparator.<Reference, Boolean>comparing(
                            any -> any.kind().isAccess())
                    .thenComparingDouble(any -> weightAt(reference.lastSeq(), any));
            byName.values().stream()
                    .sorted(lightestFirst)
                    .limit(MOST_NAMES / 2)
                    .toList()
                    .forEach(light -> byName.remove(light.name()));
        }
    }

    /** Keeps the first's name, and the kind that says most. */
    private static Reference sum(Reference first, Reference second) {
        long seq = Math.max(first.lastSeq(), second.lastSeq());
        Kind kind = first.kind().compareTo(second.kind()) <= 0 ? first.kind() : second.kind();
        int weight = (int) Math.min(HEAVIEST, weightAt(seq, first) + weightAt(seq, second));
        return new Reference(first.name(), kind, seq, weight);
    }

    private record Mention(Kind kind, int times) {}
}
