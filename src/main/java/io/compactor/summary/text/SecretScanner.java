package io.compactor.summary.text;

import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Replaces the secrets in one text, in one pass over its words. A secret is known by its own shape, by the name that it
 * is assigned to, or by its place in a URL, a header or a command. Quotes may be escaped, as they are inside JSON.
 */
final class SecretScanner {
    static final String MARK = "[secret]";

    static final int SHORTEST_GENERATED = 7;

    private static final int SHORTEST_KEY = 16;
    private static final int SHORTEST_RANDOM = 32;
    private static final int LONGEST_NAME = 64;

    private static final String QUOTE = "(?:\\\\{0,3}+[\"'`])";
    /** What stands between a flag and its value, in a command line or in a list of arguments. */
    private static final String GAP = "(?: ++|" + QUOTE + ", ?(?=" + QUOTE + "))";

    private static final String BARE = "[^\\s\"'`\\\\]++";

    private static final Pattern PREFIXED = Pattern.compile("eyJ[\\w-]{8,}+(?:\\.[\\w-]*+){2,4}"
            + "|(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\\b|AIza[\\w-]{30,}+|AGE-SECRET-KEY-\\w++"
            + "|(?:gh[pousr]|hf|npm|gsk|r8|whsec|shp(?:at|ss|ca)|sbp|[sr]k_(?:live|test))_[A-Za-z0-9]{16,}+[\\w-]*+"
            + "|(?:github_pat_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|GOCSPX-|do[opr]_v1_|lin_api_|pypi-Ag|ATATT"
            + "|dckr_pat_|sk-(?:ant|proj|or|svcacct|admin)-)[\\w-]{12,}+"
            + "|(?:sk|xai|pplx|nvapi|tvly|key|dapi|ntn|secret|lsv2|gls[ac])[-_]?(?:[a-z]{1,8}[-_])?"
            + "(?=[A-Za-z]{0,40}\\d)[A-Za-z0-9]{20,}+[\\w-]*+");
    private static final Pattern DOTTED = Pattern.compile("(?:ya29|hv[sbr]|SG)\\.[\\w.-]{20,}+");
    private static final Pattern PEM =
            Pattern.compile("-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----((?:[^\"'`-]++|-(?!-)){1,50}+)");
    private static final Pattern URL_LOGIN = Pattern.compile("://(?:[^\\s:/@\"']{0,100}+:"
            + "((?!\\d{1,5}[/?])[^\\s@\"'\\\\]{1,200}+(?:@[^\\s@/\"'\\\\,]{1,50}+(?=@)){0,3})"
            + "|([\\w-]{20,200}+))@");
    private static final Pattern WEBHOOK =
            Pattern.compile("://(?:hooks\\.[\\w.]{1,40}+/\\w++|[\\w.]{1,40}+/api/webhooks)/([\\w/-]{16,}+)");
    private static final Pattern BEARER = Pattern.compile(" ((?=[\\w.~+/-]{0,40}\\d)[\\w.~+/=-]{8,}+)");
    private static final Pattern COOKIES = Pattern.compile(QUOTE + "?: ?" + QUOTE + "?[\\w.-]++=([^\\r\\n\"'`\\\\]++)");
    private static final Pattern LOGIN_FLAG =
            Pattern.compile("(?:=|" + GAP + ")" + QUOTE + "?[\\w.@-]{0,100}+:(?!//|\\d++(?!\\S))(" + BARE + ")");
    /** Elsewhere these short flags mean a port or a path, so they count only after the commands that read them so. */
    private static final Pattern SHORT_FLAG = Pattern.compile("(?:(?:mysql\\w{0,6}|mariadb)\\b[^\\n|;&]{0,200}? -p"
            + "|(?:sshpass|login|mongo\\w{0,7})\\b[^\\n|;&]{0,200}? -p ?|redis-cli\\b[^\\n|;&]{0,200}? -a )"
            + QUOTE + "?(" + BARE + ")");

    private static final Pattern ASSIGNMENT = Pattern.compile("(?:" + QUOTE + "?]?[ \\t]{0,40}+"
            + "(?:: ?[A-Za-z]{1,10} =|=>|:=|=(?!=)|:(?!:))|>|" + QUOTE + "?,?(?:\\s|\\\\n){0,40}+" + QUOTE + "?[Vv]alue"
            + QUOTE + "?[:=])[ \\t]{0,40}+");
    private static final Pattern AFTER_FLAG = Pattern.compile(GAP + "(?!-)");
    private static final Pattern IN_PROSE = Pattern.compile(" ++(?![\\w-]++=\\S)(?:(?:is|was|to):? |[|│] ++)?");
    private static final Pattern VALUE = Pattern.compile("(" + QUOTE + ")?(?:(?i:bearer|basic|token|bot|apikey) )?");
    private static final Pattern QUOTED = Pattern.compile("(?:[^\"'`\\\\\\r\\n]++|\\\\(?![\\\\\"'n])){1,50}+");
    private static final Pattern UNQUOTED = Pattern.compile("(?:[^\\s\"'`\\\\&;,<]++|[&;,](?![\\w-]{1,40}=)(?=\\w))++");

    private static final Pattern HUMP = Pattern.compile("(?<=[a-z0-9])(?=[A-Z])|-");
    private static final Pattern SECRET_NAME = Pattern.compile("pass(?:word|wd|phrase|code)|secret(?!ar)|credential"
            + "|token(?![a-z])|authorization|[a-z]_(?:pass|pwd?|pat|auth)$"
            + "|(?:api|access|private|auth|signing|encryption|licen[sc]e|master|account|subscription|app|admin|service"
            + "|client|session|shared|hmac|deploy)_?key(?![a-z])");
    private static final Pattern ABOUT_A_SECRET = Pattern.compile(
            "(?:(?<!key)_id|_(?:file|path|dir|ur[li]|endpoint|name"
                    + "|ref|arn|type|kind|env|var|header|field|count|len|length|limit|budget|usage|ttl|at|error|stdin))$");
    /** These words also name much that is no secret, so their value must look like a secret. */
    private static final Pattern VAGUE_NAME = Pattern.compile("_?(?:token|auth|pwd)|(?:.*_)?signature");

    private static final Pattern QUERY_NAME = Pattern.compile("key|sig|pass|jwt");
    private static final Pattern NO_VALUE =
            Pattern.compile("(?:\\$[{(]|\\$[A-Z_]++(?![a-z0-9])|[<{\\[(*]|%[sv(]|[.~]{1,2}/"
                    + "|/[a-z]++/|https?://).*|\\$[a-z_]++|[A-Z]++(?:_[A-Z]++)++|\\W++|\\d{1,4}"
                    + "|(?i:true|false|null|none|nil|undefined|str|string|bool|boolean|int|number|any|await|new)\\W*+");
    private static final Pattern CODE =
            Pattern.compile("[&*!]?[A-Za-z_][\\w.:?]*+[(\\[].*|[&*!]?[A-Za-z_]++(?:[.?:]++[A-Za-z_]++)++\\W*+");
    private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_]++[)}\\]:]*+");

    private static final boolean[] IN_WORD = new boolean[128];

    static {
        for (char c = 0; c < IN_WORD.length; c++) {
            IN_WORD[c] = Character.isLetterOrDigit(c) || c == '_' || c == '-';
        }
    }

    /** Every word that {@link #name} acts on holds one of these. */
    private static final boolean[] CUES = cues("beg bea coo -u mys mar gin ngo red key tok pas ecr aut sig pw pat jwt");

    /** The pairs of characters that a match of {@link #PREFIXED} can start with. */
    private static final boolean[] KEY_OPENINGS = keyOpenings();

    private final String text;
    private final Consumer<String> found;
    private final StringBuilder out = new StringBuilder();
    private int copied;
    /** Base64 joins words with slashes and plus signs. This is the end of the last such run that was looked at. */
    private int endOfRun;

    private SecretScanner(String text, Consumer<String> found) {
        this.text = text;
        this.found = found;
    }

    /** {@code text} with a mark in place of each secret, which is handed to {@code found}. */
    static String masked(String text, Consumer<String> found) {
        SecretScanner scanner = new SecretScanner(text, found);
        int at = 0;
        while (at < text.length()) {
            int end = endOfWord(text, at);
            if (end > at) {
                scanner.word(at, end);
            }
            at = Math.max(scanner.copied, end > at ? end : afterGap(text, at));
        }
        return scanner.copied == 0
                ? text
                : scanner.out.append(text, scanner.copied, text.length()).toString();
    }

    static int endOfWord(String text, int start) {
        int end = start;
        while (end < text.length() && inWord(text.charAt(end))) {
            end++;
        }
        return end;
    }

    /** The letter of an escaped line break or tab belongs to no word. */
    static int afterGap(String text, int at) {
        boolean escape = text.charAt(at) == '\\' && at + 1 < text.length() && "nrt".indexOf(text.charAt(at + 1)) >= 0;
        return at + (escape ? 2 : 1);
    }

    /** Whether a value has both letters and digits, and is too long to be a word such as {@code utf8}. */
    static boolean looksGenerated(String value) {
        return value.length() >= SHORTEST_GENERATED
                && value.chars().anyMatch(Character::isDigit)
                && value.chars().anyMatch(Character::isLetter);
    }

    private static boolean inWord(char c) {
        return c < IN_WORD.length && IN_WORD[c];
    }

    private void word(int start, int end) {
        int length = end - start;
        char next = charAt(end);
        boolean mayBeKey =
                length >= SHORTEST_KEY ? hasAKeysOpening(start) : next == '.' && text.startsWith("eyJ", start);
        if (mayBeKey && mask(PREFIXED, start)) {
            return;
        }
        if ((next == '/' || next == '+') && start >= endOfRun && maskBase64(start, end)) {
            return;
        }
        boolean hasExtension = next == '.' && inWord(charAt(end + 1));
        if (length >= SHORTEST_RANDOM && !hasExtension && isRandom(start, end)) {
            mask(start, end);
        } else if (hasExtension && length <= 4) {
            if ("yhS".indexOf(text.charAt(start)) >= 0) {
                mask(DOTTED, start);
            }
        } else if (next == ':' && text.startsWith("://", end)) {
            if (!mask(URL_LOGIN, end)) {
                mask(WEBHOOK, end);
            }
        } else if (length <= LONGEST_NAME && hasACue(start, end) && " \t:=\"'`\\>\r\n".indexOf(next) >= 0) {
            name(text.substring(start, end).toLowerCase(Locale.ROOT), start, end);
        }
    }

    private boolean hasAKeysOpening(int start) {
        return KEY_OPENINGS[shifted(shifted(0, text.charAt(start)), text.charAt(start + 1))];
    }

    private static boolean[] keyOpenings() {
        boolean[] openings = new boolean[1 << 10];
        Matcher key = PREFIXED.matcher("");
        for (char first = 'A'; first <= 'z'; first++) {
            for (char second = '-'; second <= 'z'; second++) {
                openings[shifted(shifted(0, first), second)] |=
                        key.reset("" + first + second).lookingAt() || key.hitEnd();
            }
        }
        return openings;
    }

    /** Most words stop here, before they are copied. */
    private boolean hasACue(int start, int end) {
        int lastThree = 0;
        for (int at = start; at < end; at++) {
            lastThree = shifted(lastThree, text.charAt(at));
            if (CUES[lastThree]) {
                return true;
            }
        }
        return false;
    }

    /** Five bits of each character, which are the same for a capital as for its small letter. */
    private static int shifted(int lastThree, char next) {
        return (lastThree << 5 | (next & 31)) & 0x7FFF;
    }

    private static boolean[] cues(String pieces) {
        boolean[] cues = new boolean[1 << 15];
        for (String piece : pieces.split(" ", -1)) {
            // A piece of two characters may follow any third.
            for (int before = 0; before < 32; before++) {
                cues[piece.chars().reduce(before, (sum, c) -> shifted(sum, (char) c))] = true;
            }
        }
        return cues;
    }

    private boolean maskBase64(int start, int end) {
        endOfRun = end;
        while (charAt(endOfRun) == '/' || charAt(endOfRun) == '+') {
            endOfRun = endOfWord(text, endOfRun + 1);
        }
        boolean random = endOfRun - start >= SHORTEST_RANDOM && charAt(endOfRun) != '.' && isRandom(start, endOfRun);
        if (random) {
            mask(start, endOfRun);
        }
        return random;
    }

    private void name(String word, int start, int end) {
        switch (word) {
            case "-----begin" -> mask(PEM, start);
            case "bearer" -> mask(BEARER, end);
            case "cookie", "set-cookie" -> mask(COOKIES, end);
            case "-u", "--user", "--proxy-user" -> mask(LOGIN_FLAG, end);
            case "mysql", "mysqldump", "mysqladmin", "mariadb", "sshpass", "login", "mongo", "mongosh", "redis-cli" ->
                mask(SHORT_FLAG, start);
            default -> {
                if (mayNameASecret(word)) {
                    assignment(start, end);
                }
            }
        }
    }

    /** A quick test that every name of a secret passes, and few other words. */
    private static boolean mayNameASecret(String word) {
        return word.length() >= 3
                && (word.contains("key")
                        || word.contains("token")
                        || word.contains("pass")
                        || word.contains("secret")
                        || word.contains("auth")
                        || word.contains("credential")
                        || word.contains("sig")
                        || word.contains("pw")
                        || word.endsWith("pat")
                        || word.equals("jwt"));
    }

    private void assignment(int start, int end) {
        String written = text.substring(start, end);
        String name = HUMP.matcher(written).replaceAll("_").toLowerCase(Locale.ROOT);
        boolean flag = written.startsWith("--");
        boolean inQuery = "?&;".indexOf(charAt(start - 1)) >= 0 && charAt(end) == '=';
        boolean capitals = written.equals(written.toUpperCase(Locale.ROOT));
        boolean vague = VAGUE_NAME.matcher(name).matches()
                || (inQuery && QUERY_NAME.matcher(name).matches());
        boolean named = SECRET_NAME.matcher(name).find() || name.equals("__pass");
        if (!named && capitals && name.endsWith("_key")) {
            vague = true;
        }
        if (!(vague || named) || ABOUT_A_SECRET.matcher(name).find()) {
            return;
        }
        Matcher link = at(ASSIGNMENT, end);
        if (link.lookingAt()) {
            boolean literal = link.end() == end + 1 && charAt(end) == '=' && (flag || inQuery || capitals);
            value(link.end(), literal, vague);
        } else if (link.usePattern(flag ? AFTER_FLAG : IN_PROSE).lookingAt()) {
            value(link.end(), flag, !flag);
        }
    }

    /**
     * Masks the value at {@code from}, unless it only refers to a secret.
     *
     * @param literal whether the value cannot be a program's expression, even without quotes
     * @param vague whether it counts only if it looks generated
     */
    private void value(int from, boolean literal, boolean vague) {
        Matcher opening = at(VALUE, from);
        boolean quoted = opening.lookingAt() && opening.group(1) != null;
        Matcher found = at(quoted ? QUOTED : UNQUOTED, opening.end());
        if (!found.lookingAt()) {
            return;
        }
        String value = found.group();
        boolean code = !quoted
                && !literal
                && (CODE.matcher(value).matches()
                        || (VARIABLE.matcher(value).matches() && "\r\n\\\"'<\0".indexOf(charAt(found.end())) < 0));
        boolean unlikely = vague && (!looksGenerated(value) || value.contains(" ") || FileNames.isFile(value));
        if (!code && !unlikely && !NO_VALUE.matcher(value).matches()) {
            mask(found.start(), found.end());
        }
    }

    /** Random text mixes capitals, small letters and digits, and has few of the runs of small letters that words make. */
    private boolean isRandom(int start, int end) {
        int capitals = 0;
        int small = 0;
        int digits = 0;
        int inWords = 0;
        int run = 0;
        for (int at = start; at < end; at++) {
            char c = text.charAt(at);
            run = c >= 'a' && c <= 'z' ? run + 1 : 0;
            inWords += run == 3 ? 3 : run > 3 ? 1 : 0;
            small += run > 0 ? 1 : 0;
            capitals += c >= 'A' && c <= 'Z' ? 1 : 0;
            digits += c >= '0' && c <= '9' ? 1 : 0;
        }
        int length = end - start;
        return digits > 0
                && Math.min(capitals, small) > length / 5
                && length - capitals - small - digits <= length / 8
                && inWords < length * 0.4;
    }

    /** Masks the last group that took part in a match at {@code from}, or else the whole match. */
    private boolean mask(Pattern pattern, int from) {
        Matcher match = at(pattern, from);
        if (!match.lookingAt()) {
            return false;
        }
        int group = match.groupCount();
        while (match.start(group) < 0) {
            group--;
        }
        if (!NO_VALUE.matcher(match.group(group)).matches()) {
            mask(match.start(group), match.end(group));
        }
        return true;
    }

    private void mask(int start, int end) {
        found.accept(text.substring(start, end));
        out.append(text, copied, start).append(MARK);
        copied = end;
    }

    /** No pattern reads further than the longest private key, so that the work for one word is bounded. */
    private Matcher at(Pattern pattern, int from) {
        int reach = pattern.equals(UNQUOTED) || pattern.equals(QUOTED) ? 2_000 : 16_000;
        return pattern.matcher(text).region(from, Math.min(text.length(), from + reach));
    }

    private char charAt(int at) {
        return at >= 0 && at < text.length() ? text.charAt(at) : '\0';
    }
}
