package io.compactor.summary;

import io.compactor.summary.References.Kind;
import io.compactor.summary.References.Reference;
import io.compactor.summary.text.NameScanner;
import io.compactor.summary.text.OneLine;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * References as text: a line for each kind, names apart by spaces, best first. Files in one long directory share it, as
 * in a shell: {@code dir/{a.py b.py}}. Changed files always have their whole path.
 */
final class ReferenceList {
    private static final int LONG_DIRECTORY = 20;
    private static final Pattern ENTRY = Pattern.compile("\"([^\"]*+)\"|([^ {]++)(?:\\{([^}]*+)})?");

    private final Map<Kind, Map<String, List<String>>> lines = new EnumMap<>(Kind.class);
    private final Set<String> covered = new HashSet<>();

    private ReferenceList() {}

    /** Whether a name can stand in a list without passing for its structure or for markup. */
    static boolean canShow(String name) {
        return !name.isBlank()
                && name.length() <= NameScanner.LONGEST
                && name.codePoints().noneMatch(c -> (c != ' ' && OneLine.isBlank(c)) || "\"<>".indexOf(c) >= 0);
    }

    static String render(List<Reference> ranked, int maxTokens) {
        ReferenceList list = new ReferenceList();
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
        List<String> names = new ArrayList<>();
        for (Matcher entry = ENTRY.matcher(line); entry.find(); ) {
            if (entry.group(3) == null) {
                names.add(entry.group(1) == null ? entry.group(2) : entry.group(1));
            } else if (entry.group(2).length() <= NameScanner.LONGEST) {
                for (String file : entry.group(3).split(" ", -1)) {
                    names.add(entry.group(2) + file);
                }
            }
        }
        return names.stream().filter(ReferenceList::canShow).toList();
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
        Map<String, List<String>> line = lines.get(reference.kind());
        String head = headOf(reference);
        if (line != null && line.containsKey(head)) {
            return Tokens.of(reference.name().substring(head.length()))
                    + (line.get(head).size() == 1 ? 2 : 0);
        }
        return Tokens.of(quoted(reference.name())) + (line == null ? Tokens.of(label(reference.kind())) + 1 : 0);
    }

    /** The directory that a name may share with others, or else the whole name. */
    private static String headOf(Reference reference) {
        String name = reference.name();
        int slash = name.lastIndexOf('/');
        boolean shares = reference.kind().isFile() && reference.kind() != Kind.FILE_CHANGED && !needsQuotes(name);
        return shares && slash >= LONG_DIRECTORY && slash < name.length() - 1 ? name.substring(0, slash + 1) : name;
    }

    private void add(Reference reference) {
        String head = headOf(reference);
        lines.computeIfAbsent(reference.kind(), kind -> new LinkedHashMap<>())
                .computeIfAbsent(head, any -> new ArrayList<>())
                .add(reference.name().substring(head.length()));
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
        lines.forEach((kind, heads) -> {
            StringJoiner line = new StringJoiner(" ", label(kind), "");
            heads.forEach((head, rests) -> line.add(
                    rests.size() == 1 ? quoted(head + rests.get(0)) : head + "{" + String.join(" ", rests) + "}"));
            text.add(line.toString());
        });
        return text.toString();
    }

    private static String quoted(String name) {
        return needsQuotes(name) ? '"' + name + '"' : name;
    }

    private static boolean needsQuotes(String name) {
        return name.indexOf(' ') >= 0 || name.indexOf('{') >= 0 || name.indexOf('}') >= 0;
    }
}
