package io.compactor.summary;

import io.compactor.summary.References.Kind;
import io.compactor.summary.References.Reference;
import io.compactor.summary.text.NameScanner;
import io.compactor.summary.text.OneLine;
import io.compactor.summary.text.SharedPaths;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/**
 * References as text: a line for each kind, names apart by spaces, best first. Files share their directories, but for the
 * few that were changed last, which have their whole path.
 */
final class ReferenceList {
    private static final int WHOLE_PATHS = 5;

    private final Map<Kind, SharedPaths> lines = new EnumMap<>(Kind.class);
    private int changedFiles;
    private final Set<String> covered = new HashSet<>();

    private ReferenceList() {}

    /** Whether a name can stand in a list without passing for its structure or for markup. */
    static boolean canShow(String name) {
        return !name.isBlank()
                && name.length() <= NameScanner.LONGEST
                && name.codePoints().noneMatch(c -> (c != ' ' && OneLine.isBlank(c)) || "\"<>".indexOf(c) >= 0);
    }

    static String render(List<Reference> ranked, int maxTokens, List<String> shown) {
        ReferenceList list = new ReferenceList();
        shown.forEach(text -> NameScanner.scan(text, (name, kind) -> list.covered.add(name)));
        List<Reference> chosen = new ArrayList<>();
        int room = maxTokens;
        for (int i = 0; i < ranked.size() && room > 0; i++) {
            Reference reference = ranked.get(i);
            if (reference.kind().isAccess() || !list.covered.contains(reference.name())) {
                int cost = list.costOf(reference);
                if (cost <= room) {
                    room -= cost;
                    list.add(reference);
                    list.cover(reference.name());
                    chosen.add(reference);
                }
            }
        }
        // The estimate for a whole text can differ a little from the sum for its pieces.
        String text = list.text();
        for (int over = Tokens.of(text) - maxTokens;
                over > 0 && !chosen.isEmpty();
                over = Tokens.of(text) - maxTokens) {
            chosen.subList(Math.max(0, chosen.size() - 1 - over / 4), chosen.size())
                    .clear();
            ReferenceList shorter = new ReferenceList();
            chosen.forEach(shorter::add);
            text = shorter.text();
        }
        return text;
    }

    /** The references on those lines of {@code text} that {@link #render} could have written. */
    static List<Reference> parse(String text) {
        List<Reference> references = new ArrayList<>();
        text.lines().forEach(line -> {
            for (Kind kind : Kind.values()) {
                if (line.startsWith(label(kind))) {
                    List<String> names = names(line.substring(label(kind).length()));
                    for (int i = 0; i < names.size(); i++) {
                        references.add(new Reference(names.get(i), kind, 0, 1 + NameWeights.ACTED_ON * 20 / (20 + i)));
                    }
                }
            }
        });
        return references;
    }

    private static List<String> names(String line) {
        return SharedPaths.parse(line).stream().filter(ReferenceList::canShow).toList();
    }

    private static String label(Kind kind) {
        return switch (kind) {
            case FILE_CHANGED -> "Files changed: ";
            case FILE_READ -> "Files read: ";
            case FILE -> "Other files: ";
            case SYMBOL -> "Symbols: ";
            case ID -> "Ids: ";
            case URL -> "URLs: ";
        };
    }

    private int costOf(Reference reference) {
        SharedPaths line = lines.get(reference.kind());
        return line == null
                ? new SharedPaths().costOf(reference.name(), false) + Tokens.of(label(reference.kind())) + 1
                : line.costOf(reference.name(), shares(reference));
    }

    private boolean shares(Reference reference) {
        return reference.kind() == Kind.FILE_CHANGED
                ? changedFiles >= WHOLE_PATHS
                : reference.kind().isFile();
    }

    private void add(Reference reference) {
        lines.computeIfAbsent(reference.kind(), kind -> new SharedPaths()).add(reference.name(), shares(reference));
        changedFiles += reference.kind() == Kind.FILE_CHANGED ? 1 : 0;
    }

    /** A name that is part of one already listed need not be listed again. */
    private void cover(String name) {
        NameScanner.scan(name, (inner, kind) -> covered.add(inner));
        for (int slash = name.indexOf('/'); slash >= 0; slash = name.indexOf('/', slash + 1)) {
            covered.add(name.substring(slash + 1));
        }
    }

    private String text() {
        StringJoiner text = new StringJoiner("\n");
        lines.forEach((kind, line) -> text.add(label(kind) + line.text()));
        return text.toString();
    }
}
