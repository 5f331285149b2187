package io.compactor.summary.text;

import io.compactor.summary.References.Kind;
import java.util.Arrays;
import java.util.function.BiConsumer;

/**
 * Finds file names, symbols, ids and URLs by their shape, in one pass. A run of more than {@link #LONGEST} characters is
 * data and is skipped whole, so the work for any one name is bounded.
 */
public final class NameScanner {
    public static final int LONGEST = 200;

    private static final int SHORTEST_SYMBOL = 5;
    private static final int SHORTEST_ID = 6;
    private static final int LONGEST_ID = 40;
    private static final int FIRST_UNSPACED_SCRIPT = 0x0E00;

    private static final int SMALL = 1;
    private static final int CAPITAL = 2;
    private static final int DIGIT = 4;
    private static final int UNDERSCORE = 8;
    private static final int DOT = 16;
    private static final int OTHER_JOINER = 32;
    private static final int BEYOND_ASCII = 64;
    private static final int ANY = -1;
    private static final int UUID_LENGTH = 36;

    /** The trait bit of each ASCII character that a run may hold. A run's bits rule out most kinds of name. */
    private static final byte[] TRAITS = traits();

    private final String text;
    private final BiConsumer<String, Kind> found;

    private NameScanner(String text, BiConsumer<String, Kind> found) {
        this.text = text;
        this.found = found;
    }

    /** Hands on each name as often as it occurs. A name inside another, as in a path, is handed on too. */
    public static void scan(String text, BiConsumer<String, Kind> found) {
        NameScanner names = new NameScanner(text, found);
        int at = 0;
        while (at < text.length()) {
            char c = text.charAt(at);
            if (c < TRAITS.length && TRAITS[c] != 0) {
                at = names.runFrom(at);
            } else if (c == '\\' || c == '#' || c == '[' || c == 0x1B || c >= TRAITS.length) {
                at = names.next(at);
            } else {
                at++;
            }
        }
    }

    private int next(int at) {
        char c = text.charAt(at);
        if (c == '\\') {
            // Results often hold JSON, where a letter after a backslash belongs to no name.
            return at + (charAt(at + 1) == 'u' ? escapeLength(at) : "nrt\\".indexOf(charAt(at + 1)) >= 0 ? 2 : 1);
        }
        if (c == 0x1B && charAt(at + 1) == '[') {
            return skipping(at + 2, "0123456789;") + 1;
        }
        if (c == '[') {
            // The escape before a colour code is often spelled out, or lost.
            int end = skipping(at + 1, "0123456789;");
            return end > at + 1 && charAt(end) == 'm' ? end + 1 : at + 1;
        }
        if (c == '#') {
            int end = skipping(at + 1, "0123456789");
            if (end - at > 2 && end - at < 7 && !Character.isLetter(charAt(end))) {
                found.accept(text.substring(at, end), Kind.ID);
            }
            return at + 1;
        }
        return inRun(c) ? anyRunFrom(at) : at + 1;
    }

    /** Most runs are ASCII, and the characters in them rule out any name. */
    private int runFrom(int start) {
        int traits = 0;
        int end = start;
        char after = ' ';
        for (; end < text.length(); end++) {
            char c = text.charAt(end);
            if (c >= TRAITS.length || TRAITS[c] == 0) {
                after = c;
                break;
            }
            traits |= TRAITS[c];
        }
        if (after == ':' || after >= TRAITS.length) {
            return anyRunFrom(start);
        }
        boolean shaped = (traits & (SMALL | CAPITAL)) != 0 && (traits & (CAPITAL | DIGIT | UNDERSCORE | DOT)) != 0;
        if (shaped || after == '`' || end - start >= UUID_LENGTH) {
            run(start, end, traits);
        }
        return end;
    }

    private int anyRunFrom(int at) {
        char c = text.charAt(at);
        if (c == 'h' && (text.startsWith("https://", at) || text.startsWith("http://", at))) {
            return url(at);
        }
        boolean windows = c >= 'A' && c <= 'Z' && text.startsWith(":\\", at + 1);
        int end = windows ? at + 2 : at + 1;
        while (continues(end) || (windows && charAt(end) == '\\')) {
            end++;
        }
        run(at, end, ANY);
        return end;
    }

    private int escapeLength(int at) {
        for (int i = at + 2; i < at + 6; i++) {
            if (Character.digit(charAt(i), 16) < 0) {
                return 1;
            }
        }
        return 6;
    }

    private char charAt(int at) {
        return at >= 0 && at < text.length() ? text.charAt(at) : ' ';
    }

    private int skipping(int from, String characters) {
        int at = from;
        while (characters.indexOf(charAt(at)) >= 0) {
            at++;
        }
        return at;
    }

    private static boolean inRun(char c) {
        return traitOf(c) != 0;
    }

    private static int traitOf(char c) {
        return c < TRAITS.length ? TRAITS[c] : Character.isLetterOrDigit(c) ? BEYOND_ASCII : 0;
    }

    private static byte[] traits() {
        byte[] traits = new byte[128];
        Arrays.fill(traits, 'a', 'z' + 1, (byte) SMALL);
        Arrays.fill(traits, 'A', 'Z' + 1, (byte) CAPITAL);
        Arrays.fill(traits, '0', '9' + 1, (byte) DIGIT);
        "-/+~".chars().forEach(c -> traits[c] = OTHER_JOINER);
        traits['_'] = UNDERSCORE;
        traits['.'] = DOT;
        return traits;
    }

    /** Chinese, Japanese, Korean and Thai put no space between a name and the words around it. */
    private boolean continues(int at) {
        char before = charAt(at - 1);
        char c = charAt(at);
        return inRun(c)
                && (before < FIRST_UNSPACED_SCRIPT == c < FIRST_UNSPACED_SCRIPT
                        || !Character.isLetterOrDigit(before)
                        || !Character.isLetterOrDigit(c));
    }

    private int url(int start) {
        int end = start;
        while (charAt(end) > ' ' && charAt(end) < 127 && "\"'`<>()[]{}|\\^".indexOf(charAt(end)) < 0) {
            end++;
        }
        if (end - start <= LONGEST) {
            String url = trimmed(start, end, "", ".,;:!?*");
            int host = url.indexOf("//") + 2;
            if (host < url.length()) {
                found.accept(url, Kind.URL);
                String last = FileNames.baseName(url);
                if (url.indexOf('/', host) > 0 && FileNames.isFile(last)) {
                    found.accept(last, Kind.FILE);
                }
                words(url.substring(host));
            }
        }
        return end;
    }

    private String trimmed(int from, int to, String leading, String trailing) {
        int start = Math.min(to, skipping(from, leading));
        int end = to;
        while (end > start && trailing.indexOf(text.charAt(end - 1)) >= 0) {
            end--;
        }
        return text.substring(start, end);
    }

    private void run(int start, int end, int traits) {
        boolean quoted = charAt(start - 1) == '`' && charAt(end) == '`';
        if (end - start < 3 || end - start > LONGEST || (!quoted && isPlainWord(start, end))) {
            return;
        }
        if (!quoted && (traits & (DOT | OTHER_JOINER)) == 0 && end - start <= LONGEST_ID && !mayBeBareFile(end)) {
            if (end - start >= SHORTEST_SYMBOL) {
                word(text.substring(start, end));
            }
            return;
        }
        String run = trimmed(start, end, "-+", ".-+/~");
        if (looksEncoded(run)) {
            return;
        }
        if (FileNames.isFile(run) && charAt(end) != '(') {
            boolean prefixed = run.startsWith("./") || run.startsWith("a/") || run.startsWith("b/");
            found.accept(prefixed ? run.substring(2) : run, Kind.FILE);
            directories(run.substring(0, run.length() - FileNames.baseName(run).length()));
            return;
        }
        if (isCompoundId(run)) {
            found.accept(run, Kind.ID);
        } else if (quoted && run.length() >= SHORTEST_SYMBOL && Character.isLetter(run.charAt(0))) {
            found.accept(run, Kind.SYMBOL);
        }
        directories(run);
    }

    private boolean mayBeBareFile(int end) {
        return text.startsWith("file", end - 4);
    }

    /** Whether a run is only letters with no capital after the first, as most of any text is. */
    private boolean isPlainWord(int start, int end) {
        for (int at = start + 1; at < end; at++) {
            if (!isSmall(text.charAt(at))) {
                return false;
            }
        }
        char first = text.charAt(start);
        return (first >= 'a' && first <= 'z')
                || (Character.isLetter(first) && !(mayBeBareFile(end) && FileNames.isBare(text.substring(start, end))));
    }

    private static boolean isSmall(char c) {
        return c < 128 ? c >= 'a' && c <= 'z' : Character.isLowerCase(c);
    }

    /** A line of base64 changes between capitals, small letters and digits far more often than a name does. */
    private static boolean looksEncoded(String run) {
        if (run.length() <= LONGEST_ID) {
            return false;
        }
        int changes = 0;
        for (int i = 1; i < run.length(); i++) {
            changes += Character.isUpperCase(run.charAt(i)) != Character.isUpperCase(run.charAt(i - 1)) ? 1 : 0;
        }
        return changes * 10 > run.length() * 3 && run.indexOf('.') < 0;
    }

    /** A UUID, or a ticket or order number such as {@code OPS-1234}. */
    private static boolean isCompoundId(String run) {
        int dash = run.indexOf('-');
        if (dash == 8 && run.length() == UUID_LENGTH) {
            return run.chars().allMatch(c -> c == '-' || Character.digit(c, 16) >= 0);
        }
        return dash > 1
                && run.charAt(0) <= 'Z'
                && run.length() - dash > 2
                && run.chars().limit(dash).allMatch(c -> c >= 'A' && c <= 'Z')
                && run.chars().skip(dash).allMatch(c -> c == '-' || Character.isDigit(c));
    }

    /** Prose also joins names with slashes, as in {@code a.py/b.py}. */
    private void directories(String path) {
        if (path.indexOf('/') < 0) {
            words(path);
            return;
        }
        int start = 0;
        while (start < path.length()) {
            int slash = path.indexOf('/', start);
            int end = slash < 0 ? path.length() : slash;
            String segment = path.substring(start, end);
            if (slash >= 0 && FileNames.isFile(segment)) {
                found.accept(segment, Kind.FILE);
            } else {
                words(segment);
            }
            start = end + 1;
        }
    }

    private void words(String run) {
        int start = 0;
        int traits = 0;
        for (int at = 0; at <= run.length(); at++) {
            int trait = at < run.length() ? traitOf(run.charAt(at)) : 0;
            if ((trait & ~(DOT | OTHER_JOINER)) != 0) {
                traits |= trait;
                continue;
            }
            if (traits != SMALL && at - start >= SHORTEST_SYMBOL) {
                word(run.substring(start, at));
            }
            start = at + 1;
            traits = 0;
        }
    }

    /** The end of a timestamp, or a number with its unit. */
    private static boolean isMeasure(String word, int letters) {
        return letters == 1 ? word.endsWith("Z") : letters == 2 && (word.endsWith("ms") || word.endsWith("px"));
    }

    private void word(String word) {
        boolean camelCase = false;
        boolean joined = false;
        int digits = 0;
        int letters = 0;
        for (int i = 0; i < word.length(); i++) {
            char c = word.charAt(i);
            char before = i > 0 ? word.charAt(i - 1) : '_';
            joined |= c != '_' && before == '_' && letters + digits > 0;
            if (c >= 'a' && c <= 'z') {
                letters++;
            } else {
                camelCase |= Character.isUpperCase(c) && isSmall(before);
                digits += Character.isDigit(c) ? 1 : 0;
                letters += c < FIRST_UNSPACED_SCRIPT && Character.isLetter(c) ? 1 : 0;
            }
        }
        if (letters > 0 && (camelCase || joined)) {
            found.accept(word, digits > 3 ? Kind.ID : Kind.SYMBOL);
        } else if (letters > 0
                && digits > 0
                && word.length() >= SHORTEST_ID
                && word.length() <= LONGEST_ID
                && !isMeasure(word, letters)) {
            found.accept(word, Kind.ID);
        }
    }
}
